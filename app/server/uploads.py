"""Receives a visitor's table, and keeps it in memory for the requests that follow.

The browser makes up a secret key for its file. A request with that key and no file is answered if this
worker still has the table, and otherwise gets a 409, upon which the browser sends the file again.
"""

import re
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager

from fastapi import Request
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect

from app.core.language import _
from app.core.refusal import Refusal
from app.server.memory import TABLES
from app.server.workload import VisitorLeft, busy, lane_for
from app.tables.records import MOST_BYTES
from app.tables.source import no_table
from app.tables.upload import ReadingOptions, Upload, read_upload, too_large

KEY_HEADER = "X-Table-Key"
# Room for the multipart wrapping of a file of the largest size.
MOST_REQUEST_BYTES = MOST_BYTES + 10_000
MOST_ARRIVING_BYTES = 3 * MOST_REQUEST_BYTES
BYTES_PER_MILLISECOND = 5000

_arriving: dict[int, int] = {}  # bytes held, by request


class _InMemoryParser(MultiPartParser):
    spool_max_size = 2 * MOST_REQUEST_BYTES


def carries_table(request: Request) -> bool:
    return request.method == "POST" or KEY_HEADER in request.headers


async def receive_upload(request: Request, options: ReadingOptions) -> Upload:
    key = request.headers.get(KEY_HEADER)
    if key is not None and not re.fullmatch("[0-9a-fA-F]{32,128}", key):
        raise Refusal(KEY_HEADER, _("X-Table-Key must be 32 to 128 random hexadecimal digits."))
    place = (key, repr(options.settings()))
    if request.method != "POST":
        known: Upload | None = TABLES.get(place) if key else None
        if known is None:
            raise no_table(status=409 if key else 422)
        return known
    async with received_file(request) as data:
        upload = await lane_for(len(data) / BYTES_PER_MILLISECOND).run(lambda: read_upload(data, options))
    if key:
        TABLES.put(place, upload)
    return upload


@asynccontextmanager
async def received_file(request: Request) -> AsyncIterator[bytes]:
    """The multipart field "file". While it is in use it counts against what may be arriving at once."""
    try:
        yield await _file_of(request)
    finally:
        _arriving.pop(id(request), None)


async def _file_of(request: Request) -> bytes:
    if int(request.headers.get("content-length", 0)) > MOST_REQUEST_BYTES:
        raise too_large()
    missing = Refusal("file", _("Send the table as the multipart field “file”."))
    if not request.headers.get("content-type", "").startswith("multipart/form-data"):
        raise missing
    try:
        form = await _InMemoryParser(request.headers, _counted(request), max_files=1, max_fields=4).parse()
    except MultiPartException:
        raise missing from None
    except ClientDisconnect:
        raise VisitorLeft from None
    try:
        file = form.get("file")
        if not isinstance(file, UploadFile):
            raise missing
        return await file.read()
    finally:
        await form.close()


async def _counted(request: Request) -> AsyncGenerator[bytes]:
    async for chunk in request.stream():
        held = _arriving[id(request)] = _arriving.get(id(request), 0) + len(chunk)
        if held > MOST_REQUEST_BYTES:
            raise too_large()
        if sum(_arriving.values()) > MOST_ARRIVING_BYTES:
            raise busy()
        yield chunk
