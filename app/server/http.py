"""Small questions about a request that several routes ask."""

from fastapi import Request


def own_path(request: Request) -> str:
    """Without the leading slash, and without the prefix that a proxy serves the app under."""
    return str(request.scope["path"]).removeprefix(request.scope.get("root_path", "")).lstrip("/")


def is_api(request: Request) -> bool:
    return own_path(request).startswith("api/")


def accepts_gzip(request: Request) -> bool:
    return "gzip" in request.headers.get("accept-encoding", "")


async def departure(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
