"""The only package that knows FastAPI: routes, queues, caches, uploads and headers."""
