"""The operator's own plans, reconciler, cache and queue, run in simulated time against a simulated cluster."""
