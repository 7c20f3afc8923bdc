"""The guided path. Steps are data: settings, a question, and the facts that the engine must bear out."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from app.controls import Value
from app.language import _
from app.lesson import Note, Result
from app.notation import number


@dataclass(frozen=True)
class Fact:
    """A number in the result, and the range that the step claims for it."""

    path: str  # such as "schemes.0.weight_std"; "a / b" is a ratio, and "a - b" a difference
    low: float = -math.inf
    high: float = math.inf
    show: Callable[[float], str] = number

    def read(self, result: Result) -> float | None:
        first, *rest = self.path.split()
        value = _follow(result, first)
        if not rest or value is None:
            return value
        other = _follow(result, rest[1])
        if other is None:
            return None
        return value - other if rest[0] == "-" else value / other

    def holds(self, result: Result) -> bool:
        value = self.read(result)
        return value is not None and self.low <= value <= self.high

    def text(self, result: Result) -> str:
        value = self.read(result)
        return "–" if value is None else self.show(value)


def _follow(value: Any, path: str) -> float | None:
    for key in path.split("."):
        if value is not None:
            value = value[int(key)] if isinstance(value, list) else getattr(value, key)
    return None if value is None else float(value)


@dataclass(frozen=True)
class Step:
    """Shows `settings`, asks for a prediction, and then applies `change`. With no options it is a challenge."""

    name: str
    figure: str
    settings: Mapping[str, Value]
    change: Mapping[str, Value]  # for a challenge, one solution
    question: str
    feedback: str  # with a placeholder for each fact
    facts: Mapping[str, Fact]
    options: tuple[str, ...] = ()
    right: int = 0
    derivation: str = ""
    fixed: tuple[str, ...] = field(default=(), kw_only=True)  # the settings that a challenge may not change

    def holds(self, result: Result) -> bool:
        return all(fact.holds(result) for fact in self.facts.values())

    def note(self, result: Result) -> Note | None:
        """None if the result is not one that the step speaks of."""
        required = {**self.settings, **self.change} if self.options else {n: self.settings[n] for n in self.fixed}
        moved = [name for name, value in required.items() if result.settings.get(name) != value]
        if getattr(result, "progress", 1) < 1 or (moved and self.options):
            return None
        if moved:
            wanted = ", ".join(f"{name} = {required[name]}" for name in moved)
            return Note(caption=_("The challenge needs {settings}.").format(settings=wanted))
        feedback = _(self.feedback).format(**{name: fact.text(result) for name, fact in self.facts.items()})
        if self.options:
            return Note(caption=feedback)
        if self.holds(result):
            return Note(caption=feedback, labels={"outcome": _("Solved!"), "solved": "yes"})
        return Note(caption=feedback, labels={"outcome": _("Not yet.")})

    def describe(self) -> dict[str, Any]:
        """The `Step` of static/js/guide.js."""
        return {
            "name": self.name,
            "figure": self.figure,
            "settings": self.settings,
            "change": self.change if self.options else {},
            "question": _(self.question),
            "options": [_(option) for option in self.options],
            "right": self.right,
            "derivation": _(self.derivation),
        }
