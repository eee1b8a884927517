"""The benchmarks behind `make bench`. They print figures, and fail only if a run goes wrong."""
