"""Builds one HTML file that needs no server, from the page's own scripts and answers computed in advance.

The browser's share dialog and `slopelab export` fill in the same page. Each position of the controls is one line, which
holds its answers (one, or a race's frames) as gzipped JSON in base64, so that the file unpacks only what it shows. The
line is empty for settings that the server refuses, and the file's controls do not offer those.
"""

import base64
import gzip
import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from pydantic_core import to_json

from app.core.controls import Choice
from app.core.language import _
from app.core.parameters import UPLOAD
from app.core.query import ControlState
from app.core.refusal import Refusal
from app.core.result import Record
from app.core.runtime import Runtime
from app.lessons.question import Question
from app.pages.assets import Asset, bundles
from app.pages.rendering import render
from app.pages.stage import Stage
from app.share.embedding import Embed, self_contained
from app.share.positions import STOP_COUNTS, Grid, Settings, choose_grid, require_exportable
from app.tables.source import Source

PLACEHOLDER = "SLOPELAB-POSITIONS"
RACE_MEGABYTES = 0.15


class ExportPlan(Record):
    positions: list[Settings]
    omits: list[str]
    page: str | None = None
    snippet: str | None = None
    placeholder: str = PLACEHOLDER


@dataclass(frozen=True)
class Export:
    embed: Embed
    question: Question
    chosen: Settings  # The file opens on these settings.
    grid: Grid
    runtime: Runtime

    @classmethod
    def plan(
        cls, embed: Embed, runtime: Runtime, upload: Source | None = None, most_stops: int = STOP_COUNTS[0]
    ) -> "Export":
        query = embed.lesson.query
        require_exportable(query, embed.controls)
        given = embed.given | ({"dataset": UPLOAD} if upload and query.takes_table else {})
        question = _question(embed, dict(given), upload)
        if question.streams:
            states, megabytes = question.query.control_states(), RACE_MEGABYTES
        else:
            states, megabytes = question.answer(runtime).controls, len(_packed(embed, question, runtime)) / 1e6
        chosen = {name: value for name, value in query.read(given).settings().items() if name in given}
        computed = {name: value for name, value in chosen.items() if not query.controls()[name].is_local}
        grid = choose_grid(question, computed, embed.controls, states, megabytes, most_stops)
        return cls(embed, question, chosen, grid, runtime)

    def page(self, as_srcdoc: bool = False) -> str:
        """Returns the whole file, with PLACEHOLDER where the answers will go."""
        stage = Stage(self.embed.lesson, self.question.query, self.chosen, self.question.figures)
        config = stage.config(
            "",
            drawings=f"slopelab/js/lessons/{self.embed.lesson.slug}.js",
            panel=self.embed.panel,
            axes=[self._axis(name) for name in self.grid.axes],
            positions=self.grid.positions(),
        )
        config["states"] = {name: state for name, state in config["states"].items() if name in self.embed.controls}
        config["words"]["not_held"] = _("That is too much work together with the other settings. Lower a slider first.")
        page = render(
            "share/offline.html",
            stage=stage,
            embed=self.embed,
            config=config,
            holds_table=self.question.upload is not None,
            placeholder=PLACEHOLDER,
            **_inlined(),
        )
        return self_contained(page, _(self.embed.figure.title)) if as_srcdoc else page

    def _axis(self, name: str) -> dict[str, object]:
        """The `Axis` of static/js/core/types.js."""
        control = self.embed.lesson.query.controls()[name]
        labels = {option: _(label) for option, label in control.options.items()} if isinstance(control, Choice) else {}
        labels |= self.question.query.control_states().get(name, ControlState()).options or {}
        return {"name": name, "values": self.grid.axes[name], "labels": labels}

    def write(self, report: Callable[[int, int], None], as_srcdoc: bool = False) -> str:
        positions, packed = self.grid.positions(), []
        for settings in positions:
            try:
                packed.append(_packed(self.embed, _question(self.embed, settings, self.question.upload), self.runtime))
            except Refusal:
                packed.append("")
            report(len(packed), len(positions))
        before, _placeholder, after = self.page(as_srcdoc).rpartition(PLACEHOLDER)
        return before + "\n".join(packed) + after


def _question(embed: Embed, settings: Settings, upload: Source | None) -> Question:
    table = upload if settings.get("dataset") == UPLOAD else None
    return Question.read(embed.lesson, settings | {"figures": embed.figure.name}, table)


def _packed(embed: Embed, question: Question, runtime: Runtime) -> str:
    answers = []
    for answer in question.answers_so_far(runtime):
        answer.controls = {name: state for name, state in answer.controls.items() if name in embed.controls}
        answers.append(to_json(answer, exclude=set(embed.figure.omits)))
    return base64.b64encode(gzip.compress(b"[" + b",".join(answers) + b"]", compresslevel=4, mtime=0)).decode()


@cache
def _inlined() -> dict[str, object]:
    """Inlines the assets. A page opened from disk cannot load module files, but can import data: URLs by name."""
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
