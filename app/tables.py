"""Users' tables in, and CSV out.

Bytes become rows (table_text, table_workbook), rows a grid under a header (table_layout), and the grid
columns of numbers or categories (table_columns, table_cells).
"""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from itertools import chain

from app.language import N_
from app.table_choice import suggest
from app.table_columns import read_columns
from app.table_layout import column_names, find_table
from app.table_reading import MOST_BYTES, MOST_COLUMNS, MOST_ROWS, ColumnInfo, Reading, Remark, excerpt, refusal
from app.table_text import ENCODINGS, text_rows
from app.table_workbook import is_workbook, opened_sheet
from engine.datasets import Table

__all__ = [
    "ENCODINGS",
    "MOST_BYTES",
    "MOST_COLUMNS",
    "MOST_ROWS",
    "ColumnInfo",
    "Reading",
    "Remark",
    "read_table",
    "suggest",
    "to_csv",
]

# Where a formula could start. A spreadsheet that splits at semicolons or tabs starts cells after those too.
_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[\s"]*[-=+@＝＋－＠])""")


def read_table(
    data: bytes, sheet: str | None = None, decimal: str = "auto", header: str = "auto", encoding: str = "auto"
) -> Reading:
    """Reads a text file or a workbook, or raises a Refusal that names the cause.

    `decimal` (point, comma), `header` (yes, no) and `encoding` settle what the file leaves open.
    """
    if len(data) > MOST_BYTES:
        raise refusal(N_("The file is larger than {most} MB, which is the limit."), most=MOST_BYTES // 2**20)
    notes: list[Remark] = []
    if is_workbook(data):
        with opened_sheet(data, sheet or None) as opened:
            sheet, sheets, delimiter = opened.name, opened.names, ""
            if len(sheets) > 1:
                message = N_("The workbook has {count} sheets, and “{name}” was read.")
                notes.append(Remark(message, count=len(sheets), name=excerpt(sheet)))
            grid = find_table(opened.rows, header, notes)
    else:
        rows, delimiter = text_rows(data, encoding, notes)
        sheet, sheets, grid = None, [], find_table(rows, header, notes)
    if not grid.row_numbers:
        if len(sheets) > 1:  # the user needs the list, to choose another
            return Reading(Table({}), [], 0, [], notes, sheets, sheet)
        raise refusal(N_("The file has only one row, and no data below it.") if grid.runs else N_("The file is empty."))
    columns = read_columns(grid, column_names(grid, notes), decimal, delimiter, notes)
    table = Table(
        {column.info.name: column.values for column in columns if column.values is not None},
        {column.info.name: column.words for column in columns if column.words},
    )
    preview = [list(row) for row in zip(*(column.preview for column in columns), strict=True)]
    return Reading(table, [column.info for column in columns], len(grid.row_numbers), preview, notes, sheets, sheet)


def to_csv(header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> bytes:
    """With a byte-order mark, without which Excel does not take it for UTF-8."""
    with io.TextIOWrapper(output := io.BytesIO(), encoding="utf-8-sig", newline="") as stream:
        csv.writer(stream).writerows(map(_exported, row) for row in chain([header], rows))
        stream.flush()
        return output.getvalue()


def _exported(cell: str | float) -> str:
    if not isinstance(cell, str):
        return "" if math.isnan(cell) else repr(float(cell)).removesuffix(".0")
    return _FORMULA.sub("'", cell)
