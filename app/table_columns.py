"""What each column holds, and its values."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from app.language import N_
from app.table_cells import SEPARATOR, Numeral, as_python, is_currency, is_date, is_missing, numeral, shape_of, shown
from app.table_layout import Grid
from app.table_reading import LONGEST_NAME, MOST_WORDS, PREVIEW_ROWS, ColumnInfo, Kind, Remark, excerpt, listed
from engine.arrays import Array

SMALLEST, LARGEST = 1e-30, 1e30  # the lessons take fourth powers and their ratios
STRAY_SHARE = 0.2  # of a column's cells may be words, and it is still one of numbers
MARKS = {"point": ".", "comma": ","}

# No group of thousands starts with 0, so 0,125 settles what 1,125 leaves open.
_LEADING_ZERO = re.compile(r"(?<![\d.,])0([.,])\d")
_INDEX_NAME = re.compile(r"unnamed: 0|index|idx|id|no\.?|nr\.?|#|row|rownames|번호|순번|연번", re.IGNORECASE)
_AMBIGUOUS = N_("In column “{name}”, “{cell}” in row {row} could be {point} or {comma}. Choose the decimal mark.")
_TWO_MARKS = N_(
    "Column “{name}” has both “{point}” (row {point_row}) and “{comma}” (row {comma_row}). "
    "Correct the file, or choose the decimal mark to leave the other cells out."
)
_TWO_UNITS = N_("Column “{name}” mixes units, as in “{cell}” and “{other}” (row {row}). Convert them to one.")
_MANY_WORDS = N_(
    "Column “{name}” has numbers, but too many other cells, such as “{cell}” in row {row}. Empty those to use it."
)
_EXTREME = N_(
    "Column “{name}” has “{cell}” in row {row}. Sizes outside 1e-30 to 1e30 overflow in the calculations, "
    "so change its unit or round it."
)
_STRAYS = N_("Cells of “{name}” that are not numbers count as missing: {count}, first “{cell}” in row {row}.")
_SETTLED = N_("In column “{name}”, “{cell}” was read as {value}. If that is wrong, choose the other decimal mark.")


@dataclass(frozen=True)
class Column:
    info: ColumnInfo
    preview: list[str]
    values: Array | None = None
    words: list[str] | None = None
    unit: str = ""
    mark: str = ""  # the decimal mark, where it made a difference
    notes: list[Remark] = field(default_factory=list)


class _Cells:
    def __init__(self, name: str, text: str, row_numbers: Sequence[int]) -> None:
        self.name, self.text, self.row_numbers = name, text, row_numbers
        self.shapes = shape_of(text).split(SEPARATOR)
        self.counts = Counter(self.shapes)  # in order of first appearance
        self.numerals = self._numerals()

    def _numerals(self) -> dict[str, Numeral]:
        """Empty unless at least half of the cells that are present are numbers."""
        numerals, balance, unseen = {}, 0, len(self.shapes)
        for shape, count in self.counts.items():
            unseen -= count
            if "9" in shape and (found := numeral(shape)):
                numerals[shape] = found
                balance += count
            elif not is_missing(shape, among_numbers=True):
                balance -= count
                if balance + unseen < 0:
                    return {}
        return numerals if balance >= 0 else {}

    def cell(self, index: int) -> str:
        return self.text.split(SEPARATOR, index + 1)[index]

    def example(self, shape: str) -> tuple[str, int]:
        index = self.shapes.index(shape)
        return excerpt(shown(self.cell(index))), self.row_numbers[index]

    def count(self, shapes: Sequence[str]) -> int:
        return sum(self.counts[shape] for shape in shapes)

    def unusable(self, kind: Kind, problem: Remark | None = None) -> Column:
        missing = self.count([shape for shape in self.counts if is_missing(shape)])
        cells = self.text.split(SEPARATOR, PREVIEW_ROWS)[:PREVIEW_ROWS]
        preview = ["" if is_missing(cell) else excerpt(shown(cell), LONGEST_NAME) for cell in cells]
        return Column(ColumnInfo(self.name, kind, missing, problem), preview)


def read_columns(grid: Grid, names: list[str], decimal: str, delimiter: str, notes: list[Remark]) -> list[Column]:
    def read(index: int, mark: str) -> Column:
        column = _read(_Cells(names[index], grid.column(index), grid.row_numbers), mark, decimal != "auto")
        if _is_index(column, index, grid):
            column = replace(column, info=replace(column.info, kind="index"), values=None)
        if column.info.kind != "ambiguous":
            grid.runs[index].clear()  # makes room for the values
        return column

    columns = [read(index, MARKS.get(decimal, "")) for index in range(len(names))]
    marks = {column.mark for column in columns} - {""}
    for index, column in enumerate(columns):
        if column.info.problem and column.info.problem.template == _AMBIGUOUS:
            # The other columns settle it if they agree. Between commas, a point is a decimal point.
            if delimiter == "," and "," not in grid.column(index) and marks != {","}:
                settled = read(index, ".")
                columns[index] = replace(settled, notes=[note for note in settled.notes if note.template != _SETTLED])
            elif len(marks) == 1:
                columns[index] = read(index, *marks)
    notes += _summary(columns)
    return columns


def _summary(columns: list[Column]) -> list[Remark]:
    notes = []
    if names := [column.info.name for column in columns if column.mark == ","]:
        notes.append(Remark(N_("The comma is the decimal mark in {names}."), names=listed(names)))
    for unit in dict.fromkeys(column.unit for column in columns if column.unit):
        names = [column.info.name for column in columns if column.unit == unit]
        message = N_("“{unit}” was dropped from the cells of {names}, and the numbers kept as written.")
        notes.append(Remark(message, unit=unit, names=listed(names)))
    if names := [column.info.name for column in columns if column.info.kind == "index"]:
        notes.append(Remark(N_("Columns that only number the rows are left out: {names}."), names=listed(names)))
    return notes + [note for column in columns for note in column.notes]


def _read(cells: _Cells, mark: str, is_chosen: bool) -> Column:
    """`mark` settles what the column itself leaves open."""
    if not cells.numerals:
        return _read_words(cells)
    by_unit: dict[str, list[str]] = {}
    for shape, found in cells.numerals.items():
        by_unit.setdefault(found.unit, []).append(shape)
    unit, *others = sorted(by_unit, key=lambda unit: -cells.count(by_unit[unit]))
    if len(by_unit) == 2 and "" in by_unit and is_currency(unit + others[0]):
        unit, others = unit + others[0], []  # spreadsheets often sign only the first amount
    kept = {shape: found for shape, found in cells.numerals.items() if found.unit not in others}
    strays = [shape for shape in cells.counts if shape not in kept and not is_missing(shape, among_numbers=True)]
    too_many = cells.count(strays) > max(1, STRAY_SHARE * cells.count([*kept, *strays]))
    if others and (too_many or (unit and any(others))):
        (cell, _), (other, row) = cells.example(by_unit[unit][0]), cells.example(by_unit[others[0]][0])
        return _read_words(cells, Remark(_TWO_UNITS, name=cells.name, cell=cell, other=other, row=row))
    if too_many or cells.count(strays) >= cells.count(list(kept)):
        cell, row = cells.example(strays[0])
        return _read_words(cells, Remark(_MANY_WORDS, name=cells.name, cell=cell, row=row))
    column = _read_marked(cells, kept, mark, is_chosen)
    return column if column.values is None else replace(column, unit=unit)


def _read_marked(cells: _Cells, kept: dict[str, Numeral], mark: str, is_chosen: bool) -> Column:
    proofs = {found.marks: shape for shape, found in reversed(kept.items()) if found.has_mark}
    open_shape = proofs.pop(".,", None)
    if len(proofs) == 2 and not is_chosen:
        (point, point_row), (comma, comma_row) = cells.example(proofs["."]), cells.example(proofs[","])
        problem = Remark(
            _TWO_MARKS, name=cells.name, point=point, point_row=point_row, comma=comma, comma_row=comma_row
        )
        return cells.unusable("ambiguous", problem)
    if proofs:
        return _read_numbers(cells, kept, mark if len(proofs) == 2 else next(iter(proofs)))
    if open_shape is None:
        return _read_numbers(cells, kept, "")
    if zero := _LEADING_ZERO.search(cells.text):
        return _read_numbers(cells, kept, zero[1])
    cell, row = cells.example(open_shape)
    digits = cells.cell(cells.shapes.index(open_shape))[kept[open_shape].cut]
    sign = -1 if kept[open_shape].is_negative else 1
    readings = {each: _written(sign * float(as_python(digits, each))) for each in ".,"}
    if not mark:
        problem = Remark(_AMBIGUOUS, name=cells.name, cell=cell, row=row, point=readings["."], comma=readings[","])
        return cells.unusable("ambiguous", problem)
    column = _read_numbers(cells, kept, mark)
    return replace(column, notes=[Remark(_SETTLED, name=cells.name, cell=cell, value=readings[mark]), *column.notes])


def _read_numbers(cells: _Cells, numerals: dict[str, Numeral], mark: str) -> Column:
    cuts = {shape: found.cut for shape, found in numerals.items() if mark in found.marks}
    texts = as_python(cells.text, mark or ".").split(SEPARATOR)
    pairs = zip(texts, map(cuts.get, cells.shapes), strict=True)
    values = np.array([float(text[cut]) if cut else math.nan for text, cut in pairs])

    def among(shapes: set[str]) -> Array:
        return np.fromiter(map(shapes.__contains__, cells.shapes if shapes else [""]), bool)

    sizes = values
    values = np.where(among({shape for shape in cuts if numerals[shape].is_negative}), 0 - sizes, sizes)
    underflows = among({shape for shape in cuts if "e-999" in shape.lower()})
    extreme = (sizes > LARGEST) | ((sizes < SMALLEST) & ((sizes > 0) | underflows))
    if extreme.any():
        index = int(extreme.argmax())
        cell = excerpt(shown(cells.cell(index)))
        return cells.unusable("extreme", Remark(_EXTREME, name=cells.name, cell=cell, row=cells.row_numbers[index]))
    notes = []
    if strays := [shape for shape in cells.counts if shape not in cuts and not is_missing(shape, among_numbers=True)]:
        cell, row = cells.example(strays[0])
        notes.append(Remark(_STRAYS, name=cells.name, count=cells.count(strays), cell=cell, row=row))
    info = ColumnInfo(cells.name, "number", int(np.isnan(values).sum()))
    return Column(info, [_written(value) for value in values[:PREVIEW_ROWS].tolist()], values, mark=mark, notes=notes)


def _written(value: float) -> str:
    return "" if math.isnan(value) else repr(value).removesuffix(".0")


def _read_words(cells: _Cells, problem: Remark | None = None) -> Column:
    present = [shape for shape in cells.counts if not is_missing(shape)]
    if not present:
        return cells.unusable("empty")
    if 2 * cells.count([shape for shape in present if "9" in shape and is_date(shape)]) > cells.count(present):
        return cells.unusable("date")
    texts = cells.text.split(SEPARATOR)
    word_of = {text: shown(text) for text in set(texts) if not is_missing(text)}
    words = set(word_of.values())
    if not 2 <= len(words) <= MOST_WORDS or max(map(len, words)) > LONGEST_NAME:
        return cells.unusable("text", problem)
    ordered = sorted(words)
    codes = {text: float(ordered.index(word)) for text, word in word_of.items()}
    values = np.array([codes.get(text, math.nan) for text in texts])
    return replace(cells.unusable("category", problem), values=values, words=ordered)


def _is_index(column: Column, position: int, grid: Grid) -> bool:
    """Distinct whole numbers that are called an index, or come first and have no name."""
    values, name = column.values, grid.header[position].strip() if grid.header else ""
    if values is None or column.words or not (_INDEX_NAME.fullmatch(name) if name else position == 0):
        return False
    if not grid.header:  # then it may as well be the x of a pair
        return len(grid.runs) > 2 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())
    return bool((values == np.round(values)).all()) and len(np.unique(values)) == len(values)
