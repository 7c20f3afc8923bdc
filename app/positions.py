"""Chooses the slider positions that an offline file or an animation holds."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from app.answers import Question
from app.controls import Choice, Column, Number, Value
from app.language import _
from app.query import ControlState, Refusal
from app.sources import UPLOAD

MOST_CONTROLS = 3
# A slider keeps this many of its stops either side of where it stands, thinned to fit the budgets.
REACH = 30
STOP_COUNTS = (61, 41, 31, 25, 21, 17, 13, 11, 9, 7, 5)


@dataclass(frozen=True)
class Budget:
    positions: int
    megabytes: float
    seconds: float  # as forecast, which takes no account of what is cached


AIM = Budget(positions=600, megabytes=5.5, seconds=30)
LIMIT = Budget(positions=2500, megabytes=30, seconds=150)


@dataclass(frozen=True)
class Grid:
    fixed: dict[str, Value]
    axes: dict[str, list[Value]]
    start: dict[str, Value]

    def positions(self) -> list[dict[str, Value]]:
        """The last axis changes fastest."""
        values = itertools.product(*self.axes.values())
        return [self.fixed | dict(zip(self.axes, each, strict=True)) for each in values]


def choose_grid(
    question: Question, names: Sequence[str], states: Mapping[str, ControlState], megabytes: float, most_stops: int
) -> Grid:
    """`megabytes` is the size of one position as it stands. Controls that only redraw need no positions."""
    controls, settings = question.lesson.query.controls(), question.query.settings()
    computed = [name for name in names if not controls[name].is_local]
    dependent = {reset for name in computed for reset in controls[name].resets}
    fixed = {name: value for name, value in settings.items() if name not in dependent}
    for count in (count for count in STOP_COUNTS if count <= most_stops):
        axes = {name: _axis(question, name, states.get(name, ControlState()), count) for name in computed}
        grid = Grid(fixed, {name: axis for name, (axis, _start) in axes.items()}, {n: s for n, (_a, s) in axes.items()})
        needs = _needs(question, grid, megabytes)
        if _excess(needs, AIM) <= 1:
            break
    if _excess(needs, LIMIT) > 1:
        message = _(
            "That needs {positions} positions, about {megabytes} MB and {seconds} s. The limits are "
            "{most_positions} positions, {most_megabytes} MB and {most_seconds} s. "
            "Choose fewer controls, a smaller network or fewer steps."
        )
        figures = {name: f"{value:,.0f}" for name, value in vars(needs).items()}
        raise Refusal(
            "controls",
            message.format(**figures, **{f"most_{name}": f"{value:,}" for name, value in vars(LIMIT).items()}),
        )
    return grid


def require_exportable(question: Question, names: Sequence[str]) -> None:
    controls = question.lesson.query.controls()
    computed = [name for name in names if not controls[name].is_local]
    if len(computed) > MOST_CONTROLS:
        message = _("An offline file can have at most {most} controls. Leave out one of {names}.")
        raise Refusal("controls", message.format(most=MOST_CONTROLS, names=", ".join(computed)))
    for name in computed:
        if type(controls[name]).widget not in ("number", "menu", "buttons"):
            raise Refusal("controls", _("{name} has too many possible values to work offline.").format(name=name))


def _axis(question: Question, name: str, state: ControlState, count: int) -> tuple[list[Value], Value]:
    control, current = question.lesson.query.controls()[name], question.query.settings()[name]
    if isinstance(control, Column):
        return list(dict.fromkeys([*list(state.options or {})[:REACH], current])), current
    if isinstance(control, Choice):
        return [option for option in control.options if option != UPLOAD or option == current], current
    assert isinstance(control, Number)
    stops = list(state.stops or control.stops)
    value = (state.value or stops[len(stops) // 2]) if isinstance(current, str) else current
    stops = sorted({*stops, value})
    at = stops.index(value)
    first = max(0, min(at - REACH, len(stops) - 2 * REACH - 1))
    window = stops[first : first + 2 * REACH + 1]
    picks = {round(index * (len(window) - 1) / (count - 1)) for index in range(count)}
    # The current value takes the place of its nearest pick, so that the file opens on the same picture.
    picks.remove(min(picks, key=lambda pick: abs(pick - (at - first))))
    kind = int if control.is_integer else float
    return [kind(window[index]) for index in sorted({*picks, at - first})], kind(value)


def _needs(question: Question, grid: Grid, megabytes: float) -> Budget:
    """Work, and with it size, is taken to scale with each control separately."""
    now = max(question.query.milliseconds(question.figures), 1)
    growth = 1.0
    for name, values in grid.axes.items():
        if isinstance(question.lesson.query.controls()[name], Number):
            moved = (question.query.model_copy(update={name: value}) for value in values)
            growth *= sum(max(query.milliseconds(question.figures), 1) for query in moved) / len(values) / now
    count = math.prod(map(len, grid.axes.values()))
    return Budget(count, count * megabytes * max(1, min(growth, 3)), count * now * growth / 1000)


def _excess(needs: Budget, budget: Budget) -> float:
    return max(needs.positions / budget.positions, needs.megabytes / budget.megabytes, needs.seconds / budget.seconds)
