"""Who leads, and how a new leader takes over."""
