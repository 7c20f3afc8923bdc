"""A program that takes a workbook on standard input and writes one sheet as lines of JSON.

It runs as a process of its own because calamine lays out a sheet's whole rectangle before its size can be
asked: two far-apart cells in a 5 kB file take gigabytes, and a failed allocation aborts the process.
"""

import io
import json
import sys
from contextlib import suppress
from itertools import islice

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

MOST_MEMORY = 384 * 2**20
MOST_SECONDS = 30
# Stands for the point of a number that the workbook stores as one, which no decimal setting may change.
EXACT_POINT = "\x01"
_RESERVED = dict.fromkeys(range(2), " ")


def _limit_resources() -> None:
    if sys.platform != "win32":
        import resource

        limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_CPU: MOST_SECONDS, resource.RLIMIT_AS: MOST_MEMORY}
        for name, most in limits.items():
            with suppress(ValueError, OSError):  # it is lower already, or the system has no such limit
                resource.setrlimit(name, (most, most))


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", EXACT_POINT)
    return str(cell).upper() if isinstance(cell, bool) else str(cell).translate(_RESERVED)


def _has_table(sheet: CalamineSheet) -> bool:
    """Whether several rows hold several numbers, as those of a cover sheet do not."""
    rows = islice(sheet.iter_rows(), (sheet.start or (0, 0))[0] + 100) if sheet.height else ()
    counts = (sum(isinstance(cell, int | float) or str(cell)[:1].isdigit() for cell in row) for row in rows)
    return sum(count > 1 for count in counts) > 2


def _choose(workbook: CalamineWorkbook, names: list[str]) -> CalamineSheet:
    if len(names) > 1:
        for name in names:
            sheet = workbook.get_sheet_by_name(name)
            if _has_table(sheet):
                return sheet
            del sheet
    return workbook.get_sheet_by_name(names[0])


def _send(message: object) -> None:
    print(json.dumps(message), flush=True)


def _unpack(data: bytes, wanted: str | None) -> None:
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    names = names or [sheet.name for sheet in sheets]
    _send({"sheets": names})
    if not names or wanted not in (None, *names):
        return
    sheet = _choose(workbook, names) if wanted is None else workbook.get_sheet_by_name(wanted)
    _send({"sheet": sheet.name})
    if sheet.height:
        rows = sheet.iter_rows()
        while batch := [list(map(_as_text, row)) for row in islice(rows, 1 + 5000 // sheet.width)]:
            _send({"rows": batch})
    _send({"rows": []})


def main() -> None:
    _limit_resources()
    wanted = json.loads(sys.stdin.buffer.readline())
    try:
        _unpack(sys.stdin.buffer.read(), wanted)
    except PasswordError:
        _send({"failure": "password"})
    except MemoryError:
        _send({"failure": "size"})
    except CalamineError as error:
        _send({"failure": "size" if "limit exceeded" in str(error) else "damage"})
    except BaseException:  # a panic in Rust is no Exception
        _send({"failure": "damage"})


if __name__ == "__main__":
    main()
