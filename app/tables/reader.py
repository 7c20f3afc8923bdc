"""Reads a user's file.

`text` or `workbook` turns the bytes into rows. `layout` finds the grid of data under its header, and
`columns` and `cells` turn that into columns of numbers or categories.
"""

from app.core.language import N_
from app.tables.columns import read_columns
from app.tables.layout import column_names, find_table
from app.tables.records import MOST_BYTES, Reading, Remark, excerpt, refusal
from app.tables.text import text_rows
from app.tables.workbook import is_workbook, opened_sheet
from engine.datasets import Table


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
