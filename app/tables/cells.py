"""What cells hold: numbers as people write them, dates, words, or nothing.

Cells are judged by their shape, in which every digit is a 9. A column of 200,000 numbers has a few dozen.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from app.tables.records import excerpt
from app.tables.unpacker import EXACT_POINT

SEPARATOR = "\0"  # between the cells of a column; no file that is accepted holds it
CURRENCY_SIGNS = "$€£¥₩₹₽₺₪฿₫₴₱¢￦￥원円元"
GROUPING = " \xa0\u202f\u2009'’"  # between thousands, whichever the decimal mark

_NINES = bytes.maketrans(b"012345678", b"999999999")
# East Asian keyboards type these.
_FULL_WIDTH = re.compile("[０-９．，＋－％]")
_MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "<na>", "null", "\\n", "?", "-", "--", "---", "–", "—", "−", ".", ".."}
    | {"#n/a", "#nv", "#div/9!", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
# Among words these may well be categories.
_MISSING_AMONG_NUMBERS = frozenset({"none", "nil", "missing", "unknown", "n.d.", "없음"})
# Backslash is how Korean Windows stores the won sign.
_CURRENCY = rf"(?:[A-Z]{{0,2}}[{CURRENCY_SIGNS}\\]|USD|EUR|GBP|JPY|KRW|CHF|CAD|AUD|CNY|INR|kr\.?|zł|Kč)"
_IS_CURRENCY = re.compile(_CURRENCY)
_NUMBER = re.compile(
    rf"""'?(?P<open>\(\s?)?(?P<sign>[-+−–]\s?)?(?:(?P<before>{_CURRENCY})\s{{0,20}})?(?P<inner>[-+−–(])?
    (?P<body>(?P<digits>[.,{EXACT_POINT}]?9(?:[.,{EXACT_POINT}{GROUPING}]?9)*[.,]?)(?:[eE][-+−]?9+)?)
    (?P<close>\))?\s?(?P<after>{_CURRENCY}|[%‰]|°[CF]?|[^\W\d_]{{1,4}}(?:/[^\W\d_]{{1,3}})?)?(?P<last>\s?\)|-)?""",
    re.VERBOSE,
)
_WITH_MARK = {
    mark: re.compile(
        # Groups of three, or of two and then three as in India.
        rf"(?:9*|9{{1,3}}([{other}{GROUPING}])(?:999\1)*999|99?(?:[{other}]99)+[{other}]999)(?:[{mark}{EXACT_POINT}]9*)?"
    )
    for mark, other in (".,", ",.")
}
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"""(?:[a-z]{{3,9}},\ )?(?:9{{1,4}}([-/.])\ ?99?\1\ ?9{{1,4}}|9999[-/]99?|99?/9999|9999년.*|99?:99.*
    |99?[-.\ ]+{_MONTH}(?:[-,\ ]+9{{2,4}})?|{_MONTH}[-\ ]9{{1,4}}(?:,?\ 9999)?)\.?(?:[T,\ ].*99?:99.*)?""",
    re.VERBOSE | re.IGNORECASE,
)
# What stands for the shapes that are not numbers.
_BLANK, _BLANK_OR_WORD, _ANY_DATE, _ANY_WORD = "", "none", "date", "word"
_LONGEST_NUMBER = 400  # 1e308 written out in full still fits


@dataclass(frozen=True, slots=True)
class Numeral:
    cut: slice  # of the cell, without its sign and unit
    is_negative: bool
    unit: str
    marks: str  # the decimal marks under which it is a number
    has_mark: bool  # so with two possible marks it is either of two numbers


def _narrowed(text: str) -> str:
    return text if text.isascii() else _FULL_WIDTH.sub(lambda wide: unicodedata.normalize("NFKC", wide[0]), text)


def shape_of(text: str) -> str:
    return _narrowed(text).encode().translate(_NINES).decode()


def shown(cell: str) -> str:
    return cell.replace(EXACT_POINT, ".").strip()


def as_word(cell: str) -> str:
    """Without the differences that cannot be seen: kinds of space, and two ways to store an accent."""
    return " ".join(unicodedata.normalize("NFC", shown(cell)).split())


def is_missing(cell: str, among_numbers: bool = False) -> bool:
    word = cell.strip().lower()
    return word in _MISSING or (among_numbers and word in _MISSING_AMONG_NUMBERS)


def is_currency(unit: str) -> bool:
    return _IS_CURRENCY.fullmatch(unit) is not None


def is_date(shape: str) -> bool:
    return len(shape) < 60 and _DATE.fullmatch(shape.strip()) is not None


def numeral(shape: str) -> Numeral | None:
    """How to read cells of this shape as numbers, if they are."""
    start, end = len(shape) - len(shape.lstrip()), len(shape.rstrip())
    found = _NUMBER.fullmatch(shape, start, end) if end - start <= _LONGEST_NUMBER else None
    if not found or (found["before"] and found["after"]):
        return None
    signs = "".join(filter(None, found.group("open", "sign", "inner", "close", "last")))
    signs = "".join(signs.split())
    digits = found["digits"]
    marks = "".join(mark for mark, pattern in _WITH_MARK.items() if pattern.fullmatch(digits))
    if not marks or signs not in ("", "+", "-", "−", "–", "()"):
        return None
    unit = found["before"] or found["after"] or ""
    return Numeral(slice(*found.span("body")), signs not in ("", "+"), unit, marks, "." in digits or "," in digits)


def as_python(text: str, mark: str) -> str:
    """Rewrites numbers as float() takes them, and moves no character, so that a numeral's cut still fits."""
    text = _narrowed(text)
    for grouping in GROUPING + ("," if mark == "." else "."):
        text = text.replace(grouping, "_")
    return text.replace(mark, ".").replace(EXACT_POINT, ".").replace("−", "-")


class _Shapes(dict[str, str]):
    """Maps a shape to itself if it is a number, and otherwise to one that stands for all of its kind."""

    def __init__(self) -> None:
        self.numerals: dict[str, Numeral] = {}

    def __missing__(self, shape: str) -> str:
        if "9" in shape and (found := numeral(shape)):
            self.numerals[shape], self[shape] = found, shape
        elif is_missing(shape, among_numbers=True):
            self[shape] = _BLANK if is_missing(shape) else _BLANK_OR_WORD
        elif "9" in shape and is_date(shape):
            self[shape] = _ANY_DATE
        elif len(self) < 1000:
            self[shape] = _ANY_WORD
        return self.get(shape, _ANY_WORD)


class Cells:
    """One column. Its text is decoded a run at a time, which keeps memory low."""

    def __init__(self, name: str, runs: list[bytes], row_numbers: Sequence[int]) -> None:
        self.name, self.runs, self.row_numbers = name, runs, row_numbers
        known = _Shapes()
        self.shapes = list(map(known.__getitem__, self.texts(shape_of)))
        self.counts = Counter(self.shapes)  # in order of first appearance
        self.missing, self.dates = self.counts[_BLANK], self.counts[_ANY_DATE]
        mostly_numbers = self.count(known.numerals) >= self.count([_ANY_WORD, _ANY_DATE])
        self.numerals = known.numerals if mostly_numbers else {}

    def texts(self, rewrite: Callable[[str], str] = str) -> Iterator[str]:
        return chain.from_iterable(rewrite(run.decode()).split(SEPARATOR) for run in self.runs)

    def cell(self, index: int) -> str:
        return next(islice(self.texts(), index, None))

    def strays(self, numbers: Container[str]) -> list[str]:
        return [shape for shape in self.counts if shape not in numbers and shape not in (_BLANK, _BLANK_OR_WORD)]

    def example(self, shape: str) -> tuple[str, int]:
        index = self.shapes.index(shape)
        return excerpt(shown(self.cell(index))), self.row_numbers[index]

    def count(self, shapes: Iterable[str]) -> int:
        return sum(self.counts[shape] for shape in shapes)
