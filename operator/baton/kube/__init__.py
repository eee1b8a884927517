"""Talking to the API server: client, cache and work queue."""
