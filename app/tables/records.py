"""What reading a user's file gives, and the limits on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from app.core.language import _
from app.core.refusal import Refusal
from engine.datasets import Table

MOST_BYTES = 20 * 2**20
MOST_ROWS = 200_000
MOST_COLUMNS = 500
# As many as the largest text file can fill. Short rows and workbooks could ask for ten times as many.
MOST_CELLS = MOST_BYTES // 2
MOST_UNPACKED_BYTES = 10 * MOST_BYTES
MOST_WORDS = 20  # in a column of categories
LONGEST_NAME = 120
PREVIEW_ROWS = 6

Kind = Literal["number", "category", "text", "date", "index", "empty", "ambiguous", "extreme"]


@dataclass(frozen=True, init=False)
class Remark:
    """A sentence that is translated when it is shown, since one reading serves every language."""

    template: str
    values: dict[str, str | int]

    def __init__(self, template: str, **values: str | int) -> None:
        object.__setattr__(self, "template", template)
        object.__setattr__(self, "values", values)

    def text(self) -> str:
        shown = {key: f"{value:,}" if isinstance(value, int) else value for key, value in self.values.items()}
        return _(self.template).format(**shown)


@dataclass(frozen=True)
class ColumnInfo:
    name: str
    kind: Kind
    missing: int
    problem: Remark | None = None  # why a column that looks numeric cannot be used


@dataclass(frozen=True, eq=False)
class Reading:
    table: Table  # the columns of numbers and of categories; there may be none
    columns: list[ColumnInfo]
    rows: int
    preview: list[list[str]]
    notes: list[Remark]
    sheets: list[str]
    sheet: str | None


def refusal(template: str, **values: str | int) -> Refusal:
    return Refusal("file", Remark(template, **values).text())


def excerpt(text: str, longest: int = 40) -> str:
    text = " ".join(text.split())
    return text if len(text) <= longest else text[: longest - 1] + "…"


def listed(names: Sequence[str], most: int = 8) -> str:
    return ", ".join(f"“{excerpt(name)}”" for name in names[:most]) + (", …" if len(names) > most else "")
