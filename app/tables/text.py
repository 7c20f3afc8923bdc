"""Rows of cells from the bytes of a text file."""

import codecs
import csv
import io
import re
import threading
from collections.abc import Iterator
from itertools import islice

from charset_normalizer import from_bytes
from clevercsv import Detector

from app.core.language import N_
from app.tables.cells import CURRENCY_SIGNS
from app.tables.records import MOST_COLUMNS, Remark, refusal

ENCODINGS = {"utf-8": "UTF-8", "utf-16": "UTF-16", "cp1252": "Windows-1252", "cp949": "CP949"}
DELIMITERS = {
    ",": N_("Cells are separated by commas."),
    ";": N_("Cells are separated by semicolons."),
    "\t": N_("Cells are separated by tabs."),
    "|": N_("Cells are separated by vertical bars."),
}
LONGEST_ROW = 2**20
SAMPLE_CHARACTERS = 2**15
SAMPLE_LINES = 100

_PICTURE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|....ftyp(heic|avif)", re.DOTALL)
_BINARY = re.compile(b"[\0-\x08]")
# The dialect library knows 12,5 for a number but not 1 212,5 € or 12,5 kg, and would split those at the comma.
_ORNAMENTS = re.compile(rf"(?<=\d)(?:'(?=\d)|[ \xa0°]*[^\W\d]+)|[{CURRENCY_SIGNS}%°− \xa0\u202f\u2009]")
# Nor does it prefer one tab to the four commas of 1,234,567 and 2,345,678 on either side of it.
_GROUPED = r"-?\d{1,3}(?:,\d{3})+(?:\.\d+)?"
_GROUPED_CELL = re.compile(rf"^{_GROUPED}(?=[;\t])|(?<=[;\t]){_GROUPED}(?=[;\t]|$)", re.MULTILINE)
# Its patterns take quadratic time on a long cell.
_LONG_CELL = re.compile(r"""([^\n,;\t|"']{40})[^\n,;\t|"']+""")
_DETECTING = threading.Lock()  # the library keeps its field limit in a global


def text_rows(data: bytes, encoding: str, notes: list[Remark]) -> tuple[Iterator[list[str]], str]:
    """The rows, read as they are asked for, and the delimiter."""
    if _PICTURE.match(data):
        raise refusal(N_("This file is a picture. Choose a CSV, TSV or Excel file, or paste the cells."))
    if data.startswith(b"%PDF-"):
        raise refusal(N_("This file is a PDF. Choose a CSV, TSV or Excel file, or paste the cells."))
    if encoding == "auto":
        encoding = _detect_encoding(data)
    try:
        # Kept as UTF-8, since one emoji makes a str four bytes a character. DOS ended files with 0x1A.
        text = data.decode(encoding).encode().removeprefix(codecs.BOM_UTF8).rstrip(b"\x1a")
    except UnicodeError:
        message = N_("The file is not valid {encoding} text. Choose another encoding.")
        raise refusal(message, encoding=ENCODINGS[encoding]) from None
    if _BINARY.search(text):
        raise refusal(N_("This file is neither text nor a workbook. If it is text, choose its encoding."))
    if encoding != "utf-8" or not text.isascii():
        message = N_("The text was read as {encoding}. If names look garbled, choose another encoding.")
        notes.append(Remark(message, encoding=ENCODINGS[encoding]))
    stream = io.TextIOWrapper(io.BytesIO(text), encoding="utf-8")
    delimiter, quote = _detect_dialect(stream)
    if delimiter:
        notes.append(Remark(DELIMITERS[delimiter]))
    return _rows(stream, delimiter, quote, notes), delimiter


def _detect_encoding(data: bytes) -> str:
    # The library's test of whether text reads like prose only misleads on a table, where it can prefer CP949 to
    # valid UTF-8. With a chunk of one byte it goes by which encodings can decode the whole file.
    match = from_bytes(data, steps=1, chunk_size=1, cp_isolation=list(ENCODINGS), preemptive_behaviour=False).best()
    encoding = match.encoding.replace("_", "-") if match else None
    if encoding not in ENCODINGS:
        raise refusal(N_("This file is neither a workbook nor text in a known encoding. Save it as CSV in UTF-8."))
    return encoding


def _detect_dialect(stream: io.TextIOWrapper) -> tuple[str, str]:
    lines = stream.read(SAMPLE_CHARACTERS).split("\n")
    if stream.read(1) and len(lines) > 1:
        lines.pop()  # cut short
    stream.seek(0)
    lines = list(islice(filter(str.strip, lines), SAMPLE_LINES))
    # Titles and headers have punctuation of their own, so the sample starts below them if the file allows.
    if len(lines) > 4 and not any(line.count('"') % 2 for line in lines):
        del lines[: max(2, len(lines) // 4)]
    sample = _LONG_CELL.sub(r"\1", _GROUPED_CELL.sub("1", _ORNAMENTS.sub("", "\n".join(lines))))
    with _DETECTING:
        dialect = Detector().detect(sample, delimiters=list(DELIMITERS))
    if dialect is None:
        raise refusal(N_("It is unclear what separates the cells. Save the table as CSV, or as an Excel workbook."))
    return dialect.delimiter or "", "'" if dialect.quotechar == "'" else '"'


def _rows(stream: io.TextIOWrapper, delimiter: str, quote: str, notes: list[Remark]) -> Iterator[list[str]]:
    number = length = 0
    at_end = noted = False

    def lines() -> Iterator[str]:
        nonlocal length, at_end
        while line := stream.readline(LONGEST_ROW + 1):
            length += len(line)
            if length > LONGEST_ROW:
                message = N_(
                    "Row {row} is too long: the limits are {most_columns} columns and {characters} characters."
                )
                raise refusal(message, row=number + 1, most_columns=MOST_COLUMNS, characters=LONGEST_ROW)
            yield line
        at_end = True

    reader = csv.reader(lines(), delimiter=delimiter or "\x02", quotechar=quote, skipinitialspace=True)
    try:
        for number, row in enumerate(reader, 1):
            if at_end:  # only an open quote makes the reader look past the last line
                raise refusal(N_("Row {row} opens a quotation mark that is never closed."), row=number)
            if not noted and reader.line_num != number:
                noted = True
                notes.append(Remark(N_("Row {row} has a quoted cell that runs over several lines."), row=number))
            length = 0
            yield row
    except csv.Error:
        message = N_("Row {row} has a cell of over {characters} characters. A quotation mark may be left open.")
        raise refusal(message, row=number + 1, characters=csv.field_size_limit()) from None
