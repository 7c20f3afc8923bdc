"""Receives a visitor's table, and keeps it in memory for the requests that follow.

The browser makes up a secret key for its file. A request with that key and no file is answered if this
worker still has the table, and otherwise gets a 409, upon which the browser sends the file again.
"""

import hashlib
import re
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Annotated

from fastapi import Request
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect

from app.controls import Choice, Control
from app.language import N_, _
from app.memory import TABLES
from app.query import Query, Refusal
from app.sources import Source, no_table
from app.table_choice import MANY_MISSING
from app.tables import ENCODINGS, MOST_BYTES, Reading, read_table, suggest
from app.workload import VisitorLeft, busy, lane_for

KEY_HEADER = "X-Table-Key"
# Room for the multipart wrapping of a file of the largest size.
MOST_REQUEST_BYTES = MOST_BYTES + 10_000
MOST_ARRIVING_BYTES = 3 * MOST_REQUEST_BYTES
BYTES_PER_MILLISECOND = 5000

_arriving: dict[int, int] = {}  # bytes held, by request

_AUTO = {"auto": N_("Detect")}
SHEET = Control(N_("Sheet"), N_("The sheet of a workbook. Left out, the first with data."))
DECIMAL = Choice(
    N_("Decimal mark"),
    N_("Settles whether 1,234 is about a thousand or about one."),
    {**_AUTO, "point": N_("Point: 1,234.5"), "comma": N_("Comma: 1.234,5")},
)
HEADER = Choice(
    N_("Header row"), N_("Whether the first row holds the names."), {**_AUTO, "yes": N_("Yes"), "no": N_("No")}
)
ENCODING = Choice(N_("Encoding"), N_("The encoding of a text file."), {**_AUTO, **ENCODINGS})


class ReadingOptions(Query):
    sheet: Annotated[str | None, SHEET] = None
    decimal: Annotated[str, DECIMAL] = "auto"
    header: Annotated[str, HEADER] = "auto"
    encoding: Annotated[str, ENCODING] = "auto"


@dataclass(frozen=True, eq=False)
class Upload:
    digest: str
    reading: Reading
    choice: tuple[str, str, str] | None  # x1, x2 and the target, if any will do
    features: list[str]

    def source(self) -> Source:
        # Without a choice, `suggest` runs again so that its refusal is in this request's language.
        x1, x2, target = self.choice or suggest(self.reading)
        problems = {column.name: column.problem.text for column in self.reading.columns if column.problem}
        return Source(self.digest, self.reading.table, x1, x2, target, target, self.features or [x1], problems)


class _InMemoryParser(MultiPartParser):
    spool_max_size = 2 * MOST_REQUEST_BYTES


def read_upload(data: bytes, options: ReadingOptions) -> Upload:
    reading = read_table(data, options.sheet, options.decimal, options.header, options.encoding)
    try:
        choice = suggest(reading)
    except Refusal:
        choice = None
    # A column with many gaps would cost a network most of its rows.
    full = {column.name for column in reading.columns if column.missing <= MANY_MISSING * reading.rows}
    features = [name for name in reading.table.numeric if name in full and name != (choice and choice[2])]
    digest = hashlib.sha256(data).hexdigest() + repr(options.settings())
    return Upload(digest, reading, choice, features)


def split_options(given: Mapping[str, str]) -> tuple[ReadingOptions, dict[str, str]]:
    """The parameters that say how to read the file, and the rest."""
    names = ReadingOptions.controls()
    options = ReadingOptions.read({name: value for name, value in given.items() if name in names})
    return options, {name: value for name, value in given.items() if name not in names}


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


def too_large() -> Refusal:
    return Refusal(
        "file", _("The file is larger than {most} MB, which is the limit.").format(most=MOST_BYTES >> 20), 413
    )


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
