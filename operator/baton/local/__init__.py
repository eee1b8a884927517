"""The same plans, carried out with no cluster."""
