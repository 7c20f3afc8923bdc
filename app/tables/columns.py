"""What each column holds, and its values."""

import math
import re
import unicodedata
from dataclasses import dataclass, field, replace
from itertools import combinations, islice

import numpy as np

from app.core.language import N_
from app.tables.cells import Cells, Numeral, as_python, as_word, is_currency, is_missing, shown
from app.tables.layout import Grid
from app.tables.records import LONGEST_NAME, MOST_WORDS, PREVIEW_ROWS, ColumnInfo, Kind, Remark, excerpt, listed
from engine.arrays import Array

SMALLEST, LARGEST = 1e-30, 1e30  # the lessons take fourth powers and their ratios
STRAY_SHARE = 0.2  # of a column's cells may be words, and it is still one of numbers
MARKS = {"point": ".", "comma": ","}

# No group of thousands starts with 0, so 0,125 settles what 1,125 leaves open.
_LEADING_ZERO = re.compile(rb"(?<![\d.,])0([.,])\d")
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
_ALIKE = N_("In column “{name}”, “{word}” and “{other}” count as different categories.")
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


def read_columns(grid: Grid, names: list[str], decimal: str, delimiter: str, notes: list[Remark]) -> list[Column]:
    def read(index: int, mark: str) -> Column:
        column = _read(Cells(names[index], grid.runs[index], grid.row_numbers), mark, decimal != "auto")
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
            if delimiter == "," and marks != {","} and not any(b"," in run for run in grid.runs[index]):
                settled = read(index, ".")
                columns[index] = replace(settled, notes=[note for note in settled.notes if note.template != _SETTLED])
            elif len(marks) == 1:
                columns[index] = read(index, *marks)
    notes += _summary(columns)
    return columns


def _unusable(cells: Cells, kind: Kind, problem: Remark | None = None) -> Column:
    first = islice(cells.texts(), PREVIEW_ROWS)
    preview = ["" if is_missing(cell) else excerpt(shown(cell), LONGEST_NAME) for cell in first]
    return Column(ColumnInfo(cells.name, kind, cells.missing, problem), preview)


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


def _read(cells: Cells, mark: str, is_chosen: bool) -> Column:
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
    strays = cells.strays(kept)
    too_many = cells.count(strays) > max(1, STRAY_SHARE * cells.count([*kept, *strays]))
    if others and (too_many or (unit and any(others))):
        (cell, _), (other, row) = cells.example(by_unit[unit][0]), cells.example(by_unit[others[0]][0])
        return _read_words(cells, Remark(_TWO_UNITS, name=cells.name, cell=cell, other=other, row=row))
    if too_many or cells.count(strays) >= cells.count(kept):
        cell, row = cells.example(strays[0])
        return _read_words(cells, Remark(_MANY_WORDS, name=cells.name, cell=cell, row=row))
    column = _read_marked(cells, kept, mark, is_chosen)
    return column if column.values is None else replace(column, unit=unit)


def _read_marked(cells: Cells, kept: dict[str, Numeral], mark: str, is_chosen: bool) -> Column:
    proofs = {found.marks: shape for shape, found in reversed(kept.items()) if found.has_mark}
    open_shape = proofs.pop(".,", None)
    if len(proofs) == 2 and not is_chosen:
        (point, point_row), (comma, comma_row) = cells.example(proofs["."]), cells.example(proofs[","])
        problem = Remark(
            _TWO_MARKS, name=cells.name, point=point, point_row=point_row, comma=comma, comma_row=comma_row
        )
        return _unusable(cells, "ambiguous", problem)
    if proofs:
        return _read_numbers(cells, kept, mark if len(proofs) == 2 else next(iter(proofs)))
    if open_shape is None:
        return _read_numbers(cells, kept, "")
    for run in cells.runs:
        if zero := _LEADING_ZERO.search(run):
            return _read_numbers(cells, kept, zero[1].decode())
    cell, row = cells.example(open_shape)
    digits = cells.cell(cells.shapes.index(open_shape))[kept[open_shape].cut]
    sign = -1 if kept[open_shape].is_negative else 1
    readings = {each: _written(sign * float(as_python(digits, each))) for each in ".,"}
    if not mark:
        problem = Remark(_AMBIGUOUS, name=cells.name, cell=cell, row=row, point=readings["."], comma=readings[","])
        return _unusable(cells, "ambiguous", problem)
    column = _read_numbers(cells, kept, mark)
    return replace(column, notes=[Remark(_SETTLED, name=cells.name, cell=cell, value=readings[mark]), *column.notes])


def _read_numbers(cells: Cells, numerals: dict[str, Numeral], mark: str) -> Column:
    cuts = {shape: found.cut for shape, found in numerals.items() if mark in found.marks}
    texts = cells.texts(lambda run: as_python(run, mark or "."))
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
        return _unusable(cells, "extreme", Remark(_EXTREME, name=cells.name, cell=cell, row=cells.row_numbers[index]))
    notes = []
    if strays := cells.strays(cuts):
        cell, row = cells.example(strays[0])
        notes.append(Remark(_STRAYS, name=cells.name, count=cells.count(strays), cell=cell, row=row))
    info = ColumnInfo(cells.name, "number", int(np.isnan(values).sum()))
    return Column(info, [_written(value) for value in values[:PREVIEW_ROWS].tolist()], values, mark=mark, notes=notes)


def _written(value: float) -> str:
    return "" if math.isnan(value) else repr(value).removesuffix(".0")


def _read_words(cells: Cells, problem: Remark | None = None) -> Column:
    present = len(cells.shapes) - cells.missing
    if not present:
        return _unusable(cells, "empty")
    if 2 * cells.dates > present:
        return _unusable(cells, "date")
    word_of: dict[str, str] = {}
    words: set[str] = set()
    for text in cells.texts():
        if text not in word_of and not is_missing(text):
            word = word_of[text] = as_word(text)
            words.add(word)
            if len(words) > MOST_WORDS or len(word) > LONGEST_NAME:
                return _unusable(cells, "text", problem)
    if len(words) < 2:
        return _unusable(cells, "text", problem)
    ordered = sorted(words)
    codes = {text: float(ordered.index(word)) for text, word in word_of.items()}
    values = np.array([codes.get(text, math.nan) for text in cells.texts()])
    # They are not merged, since case can matter: genotypes AA, Aa and aa.
    plain = {word: unicodedata.normalize("NFKC", word).casefold().rstrip(".") for word in ordered}
    alike = [(word, other) for word, other in combinations(ordered, 2) if plain[word] == plain[other]]
    notes = [Remark(_ALIKE, name=cells.name, word=word, other=other) for word, other in alike[:1]]
    return replace(_unusable(cells, "category", problem), values=values, words=ordered, notes=notes)


def _is_index(column: Column, position: int, grid: Grid) -> bool:
    """Distinct whole numbers that are called an index, or come first and have no name."""
    values, name = column.values, grid.header[position].strip() if grid.header else ""
    if values is None or column.words or not (_INDEX_NAME.fullmatch(name) if name else position == 0):
        return False
    if not grid.header:  # then it may as well be the x of a pair
        return len(grid.runs) > 2 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())
    return bool((values == np.round(values)).all()) and len(np.unique(values)) == len(values)
