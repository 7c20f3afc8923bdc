"""Carries a reader's settings from one lesson into the next."""

from collections.abc import Mapping

from app.controls import Value
from app.lesson import AnyLesson
from app.lessons import all_lessons
from app.query import Refusal
from app.rendering import Stage

CARRIED = (
    "dataset",
    "scaler",
    "activation",
    "init",
    "weight_scale",
    "depth",
    "width",
    "shape",
    "widths",
    "bias_std",
    "seed",
)


def following(lesson: AnyLesson) -> AnyLesson | None:
    return next((each for each in all_lessons().values() if each.order > lesson.order), None)


def carried(before: AnyLesson, after: AnyLesson, given: Mapping[str, str]) -> dict[str, Value]:
    """What the reader changed, as far as the next lesson can take it."""
    usual, chosen = before.query().resolved().settings(), before.query.read(given).settings()
    changed = {name: chosen[name] for name in CARRIED if name in given and chosen[name] != usual.get(name)}
    while changed:
        settings = {**after.presets[0].settings, **changed}
        try:
            Stage.read(after, settings)
        except Refusal as refusal:
            at_fault = refusal.problems[0].loc[1]
            changed.pop(at_fault if at_fault in changed else list(changed)[-1])
        else:
            return settings
    return {}
