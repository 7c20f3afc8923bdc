"""Finds the table among a file's rows: titles above it, its header, and totals or notes below it."""

import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, pairwise
from statistics import median_low

from app.core.language import N_
from app.tables.cells import SEPARATOR, as_word, is_missing, numeral, shape_of, shown
from app.tables.records import LONGEST_NAME, MOST_CELLS, MOST_COLUMNS, MOST_ROWS, Remark, excerpt, listed, refusal

Row = tuple[int, list[str]]  # its number in the file, and its cells

HEAD_ROWS = 100  # the header is looked for among these
FOOT_ROWS = 10
BATCH_CELLS = 50_000
MOST_BLANK_ROWS = 2**20  # a whole Excel sheet

_TOTAL = re.compile(
    r"((grand )?totals?|sum|mean|average|median|std|summe|gesamt|합계|총계|평균|계)\s?:?", re.IGNORECASE
)
_UNIT = re.compile(r"[(\[].*[)\]]|[mckµ]?[mgl]|m?s|min|h|%|°[CF]?|[$€£₩]|units?|m/s|km/h")
_TOO_MANY_ROWS = N_("The table has more than {most} rows, which is the limit.")


@dataclass
class Grid:
    """Cells by column. Runs of them are joined, since a string for each would take ten times the memory."""

    header: list[str] | None = None
    runs: list[list[bytes]] = field(default_factory=list)
    row_numbers: "array[int]" = field(default_factory=lambda: array("i"))

    def extend(self, rows: Sequence[Row]) -> None:
        self.row_numbers.extend(number for number, _ in rows)
        if len(self.row_numbers) > MOST_ROWS:
            raise refusal(_TOO_MANY_ROWS, most=MOST_ROWS)
        if len(self.row_numbers) * len(self.runs) > MOST_CELLS:
            raise refusal(N_("The table has more than {most} cells, which is the limit."), most=MOST_CELLS)
        for runs, cells in zip(self.runs, zip(*(cells for _, cells in rows), strict=True), strict=False):
            runs.append(SEPARATOR.join(cells).encode())


def find_table(cells: Iterable[list[str]], header: str, notes: list[Remark]) -> Grid:
    rows = _filled_rows(cells, notes)
    head = list(islice(rows, HEAD_ROWS))
    if not head:
        return Grid()
    top, has_header = _find_top(head, header)
    if top:
        message = N_("Rows above the table were skipped: {count}, beginning with “{text}”.")
        notes.append(Remark(message, count=top, text=_opening(head[0][1])))
    body = head[top + has_header :]
    names = None
    if has_header:
        notes.append(Remark(N_("Row {row} holds the column names."), row=head[top][0]))
        if len(body) > 1 and _holds_units(body[0][1]):
            notes.append(Remark(N_("Row {row} holds units and was skipped."), row=body.pop(0)[0]))
        names = head[top][1]
        if _lacks_corner(names, body):
            names = ["", *names]
    else:
        notes.append(Remark(N_("The table was read without a header, so its columns are numbered.")))
    width = len(names) if names else Counter(len(cells) for _, cells in body).most_common(1)[0][0]
    grid = Grid(names, [[] for _ in range(width)])
    even = _evened(_without_foot(chain(body, rows), width, notes), names, width, notes)
    while batch := list(islice(even, BATCH_CELLS // width)):
        grid.extend(batch)
    _drop_margins(grid)
    return grid


def column_names(grid: Grid, notes: list[Remark]) -> list[str]:
    """Unique and not empty. They are the same in every language, because URLs carry them."""
    given = [_tidy(name) for name in grid.header or [""] * len(grid.runs)]
    taken, names = set(given), list[str]()
    for position, name in enumerate(given, 1):
        if not name or name in names:
            stem = name[: LONGEST_NAME - 6] or f"column {position}"
            choices = chain([] if name else [stem], (f"{stem} ({copy})" for copy in range(2, 2 * MOST_COLUMNS)))
            name = next(choice for choice in choices if choice not in taken)
            taken.add(name)
        names.append(name)
    renamed = [name for name, old in zip(names, given, strict=True) if name != old]
    if grid.header and renamed:
        notes.append(
            Remark(N_("Columns with an empty or repeated name are now called {names}."), names=listed(renamed))
        )
    return names


def _tidy(name: str) -> str:
    return excerpt("".join(filter(str.isprintable, as_word(name)[: 10 * LONGEST_NAME])), LONGEST_NAME)


def _filled(cells: list[str]) -> list[str]:
    return [text for cell in cells if (text := shown(cell))]


def _opening(cells: list[str]) -> str:
    return excerpt(" ".join(_filled(cells)))


def _filled_rows(rows: Iterable[list[str]], notes: list[Remark]) -> Iterator[Row]:
    blank = within = 0
    for number, cells in enumerate(rows, 1):
        if not any(map(str.strip, cells)):
            blank += 1
            if blank > MOST_BLANK_ROWS:
                raise refusal(_TOO_MANY_ROWS, most=MOST_ROWS)
            continue
        if len(cells) > MOST_COLUMNS:
            if any(map(str.strip, cells[MOST_COLUMNS:])):
                raise refusal(N_("The table has more than {most} columns, which is the limit."), most=MOST_COLUMNS)
            del cells[MOST_COLUMNS:]
        within = blank
        yield number, cells
    if within:
        notes.append(Remark(N_("Blank rows were skipped: {count}."), count=within))


def _find_top(head: list[Row], header: str) -> tuple[int, bool]:
    """Where the table starts, and whether with a header: a full row of words above columns of numbers."""
    shapes = [[shape_of(cell) for cell in cells] for _, cells in head]
    # 1 for a number, −1 for a word and 0 for a missing cell.
    score = {
        shape: 0 if is_missing(shape, among_numbers=True) else 1 if numeral(shape) else -1
        for shape in set(chain.from_iterable(shapes))
    }
    scores = [[score[shape] for shape in row] for row in shapes]
    lower = len(head) // 2  # clear of any title
    numeric = [
        index
        for index in range(max(map(len, scores)))
        if sum(row[index] for row in scores[lower:] if index < len(row)) > 0
    ]
    counts = [len(_filled(cells)) for _, cells in head]
    usual = median_low(counts[lower:])
    in_numeric = [{row[index] for index in numeric if index < len(row)} for row in scores]
    full = next((at for at, count in enumerate(counts) if count >= usual), 0)
    if not numeric:
        return full, header != "no"
    first = next((at for at, found in enumerate(in_numeric) if counts[at] >= usual and found - {0} == {1}), lower)

    def rank(at: int) -> tuple[bool, int, int, bool]:
        """Of equals the first wins, so that a row of data with stray words is not taken for the header."""
        number, cells = head[at]
        words = sum(scores[at][index] == -1 for index in numeric if index < len(cells))
        distinct = len({cell for cell in _filled(cells) if not is_missing(cell)})
        return not _holds_units(cells), words, distinct, head[at + 1][0] == number + 1

    # A title is one cell, or stops well short of the table's width.
    wordy = [at for at in range(first) if -1 in in_numeric[at]]
    wide = [at for at in wordy if 2 * counts[at] >= usual and (counts[at] > 1 or usual == 1 or not head[at][1][0])]
    if wide:
        return max(wide, key=rank), header != "no"
    while first and -1 not in in_numeric[first - 1] and (1 in in_numeric[first - 1] or counts[first - 1] > 1):
        first -= 1  # a first row with gaps
    return first, header == "yes" or (header == "auto" and _counts_up(head[first:], numeric))


def _counts_up(rows: list[Row], numeric: list[int]) -> bool:
    """Whether the first row, and not the second, names columns 0, 1, 2 as pandas does, or by years."""

    def counts(cells: list[str]) -> bool:
        texts = [cells[index].strip() for index in numeric if index < len(cells) and cells[index].strip()]
        if len(texts) < 2 or not all(text.isdecimal() and len(text) < 5 for text in texts):
            return False
        numbers = list(map(int, texts))
        if all(1900 <= number <= 2100 for number in numbers):
            return all(0 < after - before <= 10 for before, after in pairwise(numbers))
        return len(numbers) > 2 and numbers == list(range(len(numbers)))

    return len(rows) > 1 and counts(rows[0][1]) and not counts(rows[1][1])


def _holds_units(cells: list[str]) -> bool:
    words = [cell for cell in _filled(cells) if not is_missing(cell)]
    return bool(words) and all(map(_UNIT.fullmatch, words)) and not any(numeral(shape_of(word)) for word in words)


def _lacks_corner(names: list[str], body: list[Row]) -> bool:
    """R writes no cell above its row numbers."""
    numbered = (len(cells) == len(names) + 1 and cells[0] == str(at) for at, (_, cells) in enumerate(body, 1))
    return all(numbered) and any(cells[-1].strip() for _, cells in body)


def _without_foot(rows: Iterator[Row], width: int, notes: list[Remark]) -> Iterator[Row]:
    tail: list[Row] = []
    while batch := list(islice(rows, 1 + BATCH_CELLS // MOST_COLUMNS)):
        tail += batch
        yield from tail[: -2 * FOOT_ROWS]
        del tail[: -2 * FOOT_ROWS]
    end = len(tail)
    while end > max(1, len(tail) - FOOT_ROWS) and _is_foot(tail[end - 1], tail[end - 2], width):
        end -= 1
    message = N_("Row {row} (“{text}”) was skipped as a total or a note below the table.")
    notes += [Remark(message, row=number, text=_opening(cells)) for number, cells in tail[end:]]
    yield from tail[:end]


def _is_foot(row: Row, previous: Row, width: int) -> bool:
    (number, cells), filled = row, _filled(row[1])
    if _TOTAL.fullmatch(filled[0]):
        return filled[0] != _filled(previous[1])[0]  # or it is a category
    if len(filled) >= width or any(is_missing(cell) or numeral(shape_of(cell)) for cell in filled):
        return False
    is_prose = ":" in filled[0] or filled[0].count(" ") > 1
    return len(cells) < width or (len(filled) == 1 and (is_prose or number > previous[0] + 1))


def _evened(rows: Iterable[Row], header: list[str] | None, width: int, notes: list[Remark]) -> Iterator[Row]:
    """Rows of one length, without repeats of the header."""
    short, repeats = array("i"), array("i")
    for number, cells in rows:
        if cells == header:
            repeats.append(number)
            continue
        if len(cells) < width:
            short.append(number)
            cells += [""] * (width - len(cells))
        elif len(cells) > width:
            if any(map(str.strip, cells[width:])):
                message = N_(
                    "Row {row} has {count} cells, but the table has {width} columns. "
                    "A cell that holds the separator, such as 1,234 between commas, needs quotation marks."
                )
                raise refusal(message, row=number, count=len(cells), width=width)
            del cells[width:]
        yield number, cells
    if short:
        message = N_("Rows with too few cells: {count}, first row {row}. Their last cells count as missing.")
        notes.append(Remark(message, count=len(short), row=short[0]))
    if repeats:
        message = N_("Rows that repeat the header were skipped: {count}, first row {row}.")
        notes.append(Remark(message, count=len(repeats), row=repeats[0]))


def _drop_margins(grid: Grid) -> None:
    """Nameless empty columns on either side, as a delimiter at the end of each line leaves."""
    for side in (-1, 0):
        while grid.runs and not (grid.header and grid.header[side].strip()):
            if any(run.decode().replace(SEPARATOR, "").strip() for run in grid.runs[side]):
                break
            del grid.runs[side]
            if grid.header:
                del grid.header[side]
