"""What a lesson is made of. Each module in `app.lessons` that defines LESSON is served."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from app.controls import Value
from app.query import ControlState, Query
from app.sources import DataQuery


class Record(BaseModel):
    """Part of an answer. Infinity and NaN are errors here, because JSON would turn them into null."""

    model_config = ConfigDict(allow_inf_nan=False, json_schema_serialization_defaults_required=True)


class Link(Record):
    label: str
    href: str


class Note(Record):
    """The words of one figure, in the reader's language."""

    caption: str
    hint: str = Field(default="", description="What a click on the figure does. Only a live figure shows it.")
    labels: dict[str, str] = {}
    formula: str | None = Field(default=None, description="MathML")
    table: list[list[str]] | None = Field(default=None, description="The first row is the header.")
    code: dict[str, str] | None = None
    links: list[Link] = []


class Result(Record):
    settings: dict[str, Value] = Field(description="Every parameter, with the defaults filled in.")
    display: dict[str, Note] = Field(
        default={}, description="Words for the app's own pages, by figure. They may change in any release."
    )
    controls: dict[str, ControlState] = Field(
        default={}, description="Hints for the app's own controls. They may change in any release."
    )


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
    run: Callable[[QueryT, Collection[str]], Result]
    figures: tuple[Figure, ...]
    front_controls: tuple[str, ...]
    folded_controls: Mapping[str, tuple[str, ...]]  # by heading
    presets: tuple[Preset, ...]  # a page with no query opens on the first
    words: Mapping[str, str] = field(default_factory=dict)  # fixed texts that the drawing code needs
    # For a lesson that takes seconds: the results on the way. The last is what `run` returns.
    stream: Callable[[QueryT, Collection[str]], Iterator[Result]] | None = None
    script: Callable[[QueryT], str] | None = None  # the experiment in plain NumPy

    def opening(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """What a page shows for its query."""
        return dict(given) if given.keys() - {"lang"} else {**self.presets[0].settings, **given}

    @property
    def takes_table(self) -> bool:
        return issubclass(self.query, DataQuery)

    @property
    def figure_named(self) -> dict[str, Figure]:
        return {figure.name: figure for figure in self.figures}


AnyLesson = Lesson[Any]
