"""Turns templates and static files into HTML. It knows nothing of requests."""
