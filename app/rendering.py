"""The Jinja environment, and what a page's script is told about its lesson."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from jinja2.ext import Extension

from app.assets import asset_path
from app.controls import Control, Number, Several, Value
from app.embedding import SNIPPETS, THEME
from app.guides import steps_of
from app.language import LANGUAGE_NAMES, N_, _, current_language, ngettext
from app.lesson import AnyLesson
from app.lessons import all_lessons
from app.notation import mathml
from app.query import ControlState, Query
from app.sources import UPLOAD
from app.tables import MOST_BYTES
from app.uploads import ReadingOptions, too_large

TABLE_PARAMETERS = ("dataset", "x1", "x2", "target")
PAGE_WORDS = {
    "offline": N_("The server does not answer. The figure shows the last result, and will catch up by itself."),
    "busy": N_("The server is busy. Trying again…"),
    "failed": N_("The server could not compute this."),
    "copied": N_("Copied"),
    "copy": N_("Copy"),
    "play": N_("Play"),
    "pause": N_("Pause"),
    "stop": N_("Stop"),
    "again": N_("Run again"),
    "no_table": N_("This link was made with someone's own table, which a link does not carry. Choose the file."),
    "pasted": N_("Pasted cells"),
    "reading": N_("Reading…"),
    "panel": N_("panel"),
    "value": N_("value"),
    "picking": N_("The arrow keys move over the surface, and Enter chooses the point."),
    "step_of": N_("Step {number} of {count}: predict"),
    "challenge": N_("Step {number} of {count}: a challenge"),
    "computing": N_("Computing…"),
    "stopped": N_("The run was stopped before its end. Run it again to see the answer."),
    "moved_on": N_(
        "The controls have moved, so the figure no longer shows this step. Choose an answer to return to it."
    ),
    "right": N_("Right."),
    "wrong": N_("Not quite."),
    "series": N_("series"),
}


class Formulas(Extension):
    """Typesets $inline$ and $$displayed$$ TeX in the lessons' prose, once, as a template is compiled."""

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        if not (name or "").startswith("lessons/"):
            return source
        source = re.sub(r"\$\$(.+?)\$\$", lambda match: mathml(match[1], "block"), source, flags=re.DOTALL)
        # Punctuation, or a Korean particle, stays on the line of the formula or the bracket that it follows.
        source = re.sub(r"\$(.+?)\$([^\s<$]*)", _inline_formula, source, flags=re.DOTALL)
        return re.sub(r"\)(?=[가-힣])", ")\u2060", source)


def _inline_formula(match: re.Match[str]) -> str:
    return f'<span class="unbroken">{mathml(match[1])}{match[2]}</span>'


@cache
def environment() -> Environment:
    jinja = Environment(
        loader=FileSystemLoader(str(files("app.templates"))),
        autoescape=True,
        undefined=StrictUndefined,
        extensions=["jinja2.ext.i18n", Formulas],
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    jinja.globals.update(
        gettext=_, ngettext=ngettext, asset_path=asset_path, lessons=all_lessons(), languages=LANGUAGE_NAMES
    )
    jinja.globals.update(reading_options=ReadingOptions.controls(), steps_of=steps_of, theme=THEME, snippets=SNIPPETS)
    return jinja


def render(template: str, **context: Any) -> str:
    return environment().get_template(template).render(language=current_language.get(), **context)


@dataclass(frozen=True)
class Stage:
    """A lesson as one page shows it."""

    lesson: AnyLesson
    query: Query  # resolved
    given: Mapping[str, Value]  # what the URL set; the rest follows the other settings
    figures: Sequence[str]

    @classmethod
    def read(cls, lesson: AnyLesson, given: Mapping[str, Any], figures: Sequence[str] | None = None) -> "Stage":
        given = lesson.opening(given)
        query = lesson.query.read(given)
        typed = {name: value for name, value in query.settings().items() if name in given}
        if typed.get("dataset") == UPLOAD:  # only the browser has the table
            query = lesson.query.read({name: value for name, value in given.items() if name not in TABLE_PARAMETERS})
        return cls(lesson, query.resolved(), typed, figures or list(lesson.figure_named))

    @property
    def settings(self) -> dict[str, Value]:
        """Every parameter. Those of a visitor's own table are not in `query`, since only the browser has it."""
        return {**self.query.settings(), **self.given}

    @cached_property
    def states(self) -> dict[str, ControlState]:
        return self.query.control_states()

    def control(self, name: str) -> tuple[Control, Value | str, ControlState]:
        state = self.states.get(name, ControlState())
        return self.lesson.query.controls()[name], self.query.settings().get(name, ""), state

    def config(self, root: str, **extra: Any) -> dict[str, Any]:
        """The `Config` of static/js/types.js."""
        return {
            "root": root,
            "lesson": self.lesson.slug,
            "language": current_language.get(),
            "keptLanguage": self.query.lang,
            "drawings": f"./lessons/{self.lesson.slug}.js",
            "figures": list(self.figures),
            "streams": self.lesson.stream is not None,
            "given": self.given,
            "settings": self.query.settings(),
            "defaults": self.lesson.query().settings(),
            "controls": {name: _describe(control) for name, control in self.lesson.query.controls().items()},
            "states": {name: state.model_dump() for name, state in self.states.items()},
            "words": {key: _(text) for key, text in PAGE_WORDS.items()},
            "figureWords": {key: _(text) for key, text in self.lesson.words.items()},
            "upload": {"mostBytes": MOST_BYTES, "tooLarge": str(too_large()), "parameters": TABLE_PARAMETERS},
            **extra,
        }


def _describe(control: Control) -> dict[str, Any]:
    description: dict[str, Any] = {
        "label": _(control.label),
        "resets": control.resets,
        "isLocal": control.is_local,
    }
    if isinstance(control, Number):
        description |= {"stops": list(control.stops), "keyword": control.keyword and control.keyword[0]}
    if isinstance(control, Several):
        description["most"] = control.most
    return description
