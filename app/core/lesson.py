"""What a lesson is made of."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, TypeVar

from app.core.controls import Value
from app.core.guide import Step
from app.core.language import _
from app.core.query import Query
from app.core.refusal import Refusal
from app.core.result import Result
from app.core.runtime import Runtime


@dataclass(frozen=True)
class Switch:
    """A tick box that sets a parameter to one of two values."""

    label: str
    name: str
    on: Value
    off: Value


@dataclass(frozen=True)
class Figure:
    most_controls: ClassVar[int] = 6  # that an embed has room for

    name: str
    title: str
    embed_controls: tuple[str, ...]  # what an embed offers unless the lecturer picks others
    own_controls: tuple[str, ...] = ()  # on the lesson's page these sit with the figure
    switches: tuple[Switch, ...] = ()
    panels: int = 1  # side by side; on a narrow screen they stack, and the figure grows taller
    height: int = 340
    shows_progress: bool = False
    omits: tuple[str, ...] = ()  # fields of the result that it does not draw, which an offline file leaves out
    ignores: tuple[str, ...] = ()  # controls that do not move it, which the share dialog does not offer


@dataclass(frozen=True)
class Preset:
    name: str
    label: str
    settings: Mapping[str, Value]
    figure: str | None = None  # where to look, if not at the first figure


QueryT = TypeVar("QueryT", bound=Query)


@dataclass(frozen=True)
class Lesson(Generic[QueryT]):
    slug: str
    order: int
    name: str
    title: str
    summary: str
    query: type[QueryT]
    result: type[Result]
    # Takes a resolved query and the names of the figures wanted. It may leave out what the others need.
    run: Callable[[QueryT, Collection[str], Runtime], Result]
    figures: tuple[Figure, ...]
    front_controls: tuple[str, ...]
    folded_controls: Mapping[str, tuple[str, ...]]  # by heading
    presets: tuple[Preset, ...]  # a page with no query opens on the first
    words: Mapping[str, str] = field(default_factory=dict)  # fixed texts that the drawing code needs
    # For a lesson that takes seconds: the results on the way. The last is what `run` returns.
    stream: Callable[[QueryT, Collection[str], Runtime], Iterator[Result]] | None = None
    # For a lesson that can be copied as NumPy: the values for its script.py.jinja.
    script_values: Callable[[QueryT, Runtime], dict[str, Any]] | None = None
    steps: tuple[Step, ...] = ()  # Its guided path.

    def opening(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """What a page shows for its query."""
        return dict(given) if given.keys() - {"lang"} else {**self.presets[0].settings, **given}

    def step_named(self, name: str | None) -> Step | None:
        """The step that a query's `guide` names, if it has one."""
        steps = {step.name: step for step in self.steps}
        if name is not None and name not in steps:
            message = _("guide must be one of {names}, not “{name}”.")
            raise Refusal("guide", message.format(names=", ".join(steps), name=name[:40]))
        return steps.get(name or "")

    @property
    def figure_named(self) -> dict[str, Figure]:
        return {figure.name: figure for figure in self.figures}


AnyLesson = Lesson[Any]
