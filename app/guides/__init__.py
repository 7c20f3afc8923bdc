"""The steps of each lesson's guided path, in a module named after the lesson. A lesson may have none."""

import importlib
import importlib.util
from functools import cache

from app.guide import Step
from app.language import _
from app.query import Refusal


@cache
def steps_of(slug: str) -> dict[str, Step]:
    module = f"{__name__}.{slug}"
    return (
        {step.name: step for step in importlib.import_module(module).STEPS} if importlib.util.find_spec(module) else {}
    )


def step_named(slug: str, name: str | None) -> Step | None:
    if name is not None and name not in steps_of(slug):
        message = _("guide must be one of {names}, not “{name}”.")
        raise Refusal("guide", message.format(names=", ".join(steps_of(slug)), name=name[:40]))
    return steps_of(slug).get(name or "")
