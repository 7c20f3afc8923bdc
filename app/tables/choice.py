"""The columns that a user's table opens on."""

import re

import numpy as np

from app.core.language import N_
from app.core.refusal import Refusal
from app.tables.records import Reading, listed, refusal
from app.tables.source import FEWEST_ROWS
from engine.arrays import Array
from engine.scalers import is_constant

MANY_MISSING = 0.2
_DUPLICATE = 32  # outweighs all other flaws together

# Best first.
_TARGET_NAMES = (
    re.compile(r"\b(target|label|outcome|response|타깃|타겟|레이블)\b"),
    re.compile(r"^(y|class|survived|diagnosis|결과)$"),
    re.compile(r"\b(class|price|가격)\b"),
)
_IDENTIFIER = re.compile(r"\b(id|index|zip|zipcode|postcode|phone|code|번호|학번)$|^id\b")
_CALENDAR = re.compile(r"year|month|day|date|timestamp|연도|년도")


def suggest(reading: Reading) -> tuple[str, str, str]:
    """x1, x2 and the target."""
    table = reading.table
    if not reading.columns:
        raise refusal(N_("This sheet is empty. Choose another."))
    if reading.rows < FEWEST_ROWS:
        message = N_("The table has too few rows of data: {count}. At least {fewest} are needed.")
        raise refusal(message, count=reading.rows, fewest=FEWEST_ROWS)
    present = {name: ~np.isnan(values) for name, values in table.columns.items()}
    usable = [name for name, values in table.columns.items() if _varies(values[present[name]])]
    flaws = _flaws(reading, usable)

    def target_rank(name: str) -> tuple[int, int, int]:
        named = next((at for at, pattern in enumerate(_TARGET_NAMES) if pattern.search(_words(name))), 9)
        many_words = len(table.words.get(name, ())) > 2
        return named, flaws[name] + many_words, -usable.index(name)

    features = sorted((name for name in usable if name not in table.words), key=flaws.__getitem__)
    for target in sorted(usable, key=target_rank)[:20]:
        chosen = [target]
        for name in features:
            if name == target or (len(chosen) == 2 and flaws[name] >= _DUPLICATE):
                continue
            rows = table.complete_rows([*chosen, name])
            if len(rows) >= FEWEST_ROWS and not is_constant(rows).any():
                chosen.append(name)
            if len(chosen) == 3:
                break
        if len(chosen) > 1:
            return chosen[1], chosen[-1], target
    raise _no_choice(reading, usable)


def _flaws(reading: Reading, names: list[str]) -> dict[str, int]:
    """How poor a choice each column is."""
    flaws, seen = {}, set()
    for name in names:
        values = reading.table.columns[name]
        fingerprint = hash(values.tobytes())
        is_identifier = bool(_IDENTIFIER.search(_words(name)))
        names_rows = 2 * len(reading.table.words.get(name, ())) > reading.rows
        flaws[name] = (
            _DUPLICATE * (fingerprint in seen)
            + 8 * (is_identifier or names_rows)
            + 4 * bool((np.diff(values) == 1).all())
            + 2 * bool(np.isnan(values).mean() > MANY_MISSING)
            + 2 * bool(_CALENDAR.fullmatch(_words(name)))
        )
        seen.add(fingerprint)
    return flaws


def _words(name: str) -> str:
    """SalePrice and sale_price both become "sale price"."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).lower()


def _varies(values: Array) -> bool:
    return len(values) > 1 and not is_constant(values[:, None])[0]


def _no_choice(reading: Reading, usable: list[str]) -> Refusal:
    if problems := [column.problem for column in reading.columns if column.problem]:
        return Refusal("file", " ".join(problem.text() for problem in problems[:3]))
    if len(reading.columns) == 1:
        return refusal(
            N_(
                "Only one column was found, and a feature and a target need two. "
                "Cells must be separated by commas, semicolons or tabs."
            )
        )
    if not reading.table.numeric:
        return refusal(N_("The table has no numeric column to use as a feature."))
    if constant := [name for name in reading.table.numeric if name not in usable]:
        message = N_("A feature and a target must both vary, but these columns are constant: {names}.")
        return refusal(message, names=listed(constant))
    if len(usable) == 1:
        message = N_("Only {name} can be used. A target needs a second column, of numbers or of a few different words.")
        return refusal(message, name=listed(usable))
    message = N_("No feature and target are both present, and vary, in at least {fewest} rows.")
    return refusal(message, fewest=FEWEST_ROWS)
