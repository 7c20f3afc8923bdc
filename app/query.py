"""What every query shares: strict reading, and refusals that name the parameter and what is allowed."""

from collections.abc import Mapping
from typing import Annotated, Any, Self
from urllib.parse import urlencode

from pydantic import BaseModel, ConfigDict, ValidationError

from app.controls import Choice, Control, Value
from app.language import LANGUAGE_NAMES, N_, _

LANGUAGE = Choice(
    N_("Language"), N_("Left out, pages follow the browser and the API answers in English."), LANGUAGE_NAMES
)


def address(path: str, settings: Mapping[str, Any]) -> str:
    return f"{path}?{urlencode(settings, safe=',')}" if settings else path


class Problem(BaseModel):
    loc: list[str]
    msg: str
    type: str = "value_error"


class Problems(BaseModel):
    detail: list[Problem]


class Refusal(Exception):
    """A request that cannot be answered, and why."""

    def __init__(self, parameter: str, message: str, status: int = 422) -> None:
        super().__init__(message)
        self.status = status
        self.problems = [Problem(loc=["query", parameter], msg=message)]


class ControlState(BaseModel):
    """How a control differs, for these settings, from its declaration."""

    hidden: bool = False
    options: dict[str, str] | None = None
    stops: list[float] | None = None
    mark: float | None = None
    value: float | None = None  # the number that a keyword such as "best" came to


class Query(BaseModel):
    """A default of None depends on other settings, and `resolved` fills it in."""

    model_config = ConfigDict(extra="forbid", frozen=True, validate_default=True)

    lang: Annotated[str | None, LANGUAGE] = None

    @classmethod
    def controls(cls) -> dict[str, Control]:
        return {
            name: control
            for name, field in cls.model_fields.items()
            for control in field.metadata
            if isinstance(control, Control) and control is not LANGUAGE
        }

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(dict(given))
        except ValidationError as invalid:
            problems = [cls._problem(str(error["loc"][0]), error.get("ctx", {})) for error in invalid.errors()]
            refusal = Refusal(problems[0].loc[1], problems[0].msg)
            refusal.problems = problems
            raise refusal from None

    @classmethod
    def _problem(cls, name: str, context: Mapping[str, Any]) -> Problem:
        if name in cls.model_fields:
            return Problem(loc=["query", name], msg=f"{name} {context['error']}")
        message = _("There is no parameter “{name}”. The parameters are {names}.")
        return Problem(loc=["query", name], msg=message.format(name=name[:40], names=", ".join(cls.model_fields)))

    def resolved(self) -> Self:
        """With every default filled in. Refuses settings that do not go together."""
        return self

    def with_defaults(self, **defaults: Value | None) -> Self:
        return self.model_copy(update={name: value for name, value in defaults.items() if getattr(self, name) is None})

    def settings(self) -> dict[str, Value]:
        return self.model_dump(exclude={"lang"}, exclude_none=True)

    def link(self, lesson: str, settings: Mapping[str, Value]) -> str:
        """To another lesson, from the app's root, in the same language."""
        return address(lesson, {**settings, "lang": self.lang} if self.lang else settings)

    def control_states(self) -> dict[str, ControlState]:
        return {}

    def milliseconds(self, figures: tuple[str, ...]) -> float:
        """A rough forecast of the work, which chooses the queue."""
        return 0


def hide(*names: str) -> dict[str, ControlState]:
    return {name: ControlState(hidden=True) for name in names}
