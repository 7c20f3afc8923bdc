"""One HTML file that needs no server: the page's own scripts, and the engine's answer at every position.

The browser and the command fill the same page. Each position is the list of its answers (one, or a race's
frames) or a refusal's message, as JSON, gzipped, in base64, so that the file unpacks only what it shows.
"""

import base64
import gzip
import json
import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from pydantic_core import to_json

from app.answers import Question
from app.assets import Asset, bundles
from app.controls import Choice, Number, Value
from app.embedding import Embed
from app.language import _
from app.lesson import Record
from app.positions import STOP_COUNTS, Grid, choose_grid, require_exportable
from app.query import ControlState, Refusal
from app.rendering import Stage, render
from app.sources import Source

PLACEHOLDER = "SLOPELAB-POSITIONS"
RACE_MEGABYTES = 0.15


class ExportPlan(Record):
    positions: list[dict[str, Value]]
    omits: list[str]
    page: str | None
    placeholder: str = PLACEHOLDER


@dataclass(frozen=True)
class Export:
    embed: Embed
    question: Question
    grid: Grid

    @classmethod
    def plan(cls, embed: Embed, upload: Source | None = None, most_stops: int = STOP_COUNTS[0]) -> "Export":
        question = _question(embed, dict(embed.given), upload)
        require_exportable(question, embed.controls)
        if embed.lesson.stream:
            states, megabytes = question.query.control_states(), RACE_MEGABYTES
        else:
            states, megabytes = question.answer().controls, len(_packed(embed, question)) / 1e6
        return cls(embed, question, choose_grid(question, embed.controls, states, megabytes, most_stops))

    def page(self) -> str:
        """The whole file but for the positions."""
        stage = Stage(self.embed.lesson, self.question.query, self.grid.start, self.question.figures)
        config = stage.config("", drawings=f"slopelab/js/lessons/{self.embed.lesson.slug}.js", axes=self.grid.axes)
        for control in config["controls"].values():
            control["resets"] = []
        config["fixedStates"] = {name: self._state(name) for name in self.grid.axes}
        config["states"] = {name: config["states"].get(name) for name in self.embed.controls} | config["fixedStates"]
        return render(
            "offline.html",
            stage=stage,
            embed=self.embed,
            config=config,
            holds_table=self.question.upload is not None,
            placeholder=PLACEHOLDER,
            **_inlined(),
        )

    def _state(self, name: str) -> dict[str, object]:
        control, values = self.embed.lesson.query.controls()[name], self.grid.axes[name]
        if isinstance(control, Number):
            return ControlState(stops=[float(value) for value in values]).model_dump(exclude={"mark"})
        labels = control.options if isinstance(control, Choice) else {}
        return ControlState(options={str(v): _(labels[str(v)]) if labels else str(v) for v in values}).model_dump()

    def write(self, report: Callable[[int, int], None]) -> str:
        positions, packed = self.grid.positions(), []
        for settings in positions:
            try:
                packed.append(_packed(self.embed, _question(self.embed, settings, self.question.upload)))
            except Refusal as refusal:
                packed.append(_text(json.dumps(str(refusal)).encode()))
            report(len(packed), len(positions))
        before, _placeholder, after = self.page().rpartition(PLACEHOLDER)
        return before + "\n".join(packed) + after


def _question(embed: Embed, settings: dict[str, Value], upload: Source | None) -> Question:
    uses_upload = upload and settings.get("dataset", "upload") == "upload"
    return Question.read(embed.lesson, settings | {"figures": embed.figure.name}, upload if uses_upload else None)


def _text(content: bytes) -> str:
    return base64.b64encode(gzip.compress(content, compresslevel=4, mtime=0)).decode()


def _packed(embed: Embed, question: Question) -> str:
    answers = []
    for answer in question.answers_so_far():
        answer.controls = {name: state for name, state in answer.controls.items() if name in embed.controls}
        answers.append(to_json(answer, exclude=set(embed.figure.omits)))
    return _text(b"[" + b",".join(answers) + b"]")


@cache
def _inlined() -> dict[str, object]:
    """A page opened from a file cannot load module files, but it can import data: addresses by name."""
    own, plotly = (bundle.assets for bundle in bundles())
    modules = {f"slopelab/{name}": _module(name, asset) for name, asset in own.items() if name.endswith(".js")}
    return {
        "modules": modules,
        "styles": "".join(own[f"css/{name}.css"].content.decode() for name in ("theme", "controls", "figure", "embed")),
        "plotly": base64.b64encode(plotly["plotly.js"].compressed).decode(),
    }


def _module(name: str, asset: Asset) -> str:
    def by_name(match: re.Match[str]) -> str:
        return f'from "slopelab/{posixpath.normpath(posixpath.join(posixpath.dirname(name), match[1]))}"'

    source = re.sub(r'from "(\.[^"]+)"', by_name, asset.content.decode())
    return "data:text/javascript;charset=utf-8;base64," + base64.b64encode(source.encode()).decode()
