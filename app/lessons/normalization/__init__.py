"""Declares the lesson on how normalizing the inputs changes the shape of the cost surface."""

from app.core.language import N_
from app.core.lesson import Figure, Lesson, Switch
from app.lessons.normalization import run
from app.lessons.normalization.guide import STEPS
from app.lessons.normalization.presets import PRESETS
from app.lessons.normalization.query import NormalizationQuery
from app.lessons.normalization.result import NormalizationResult

_DESCENT = ("plane", "raw_rate", "normalized_rate", "steps", "start_x", "start_y", "view", "at_step")

LESSON = Lesson(
    slug="normalization",
    order=1,
    name=N_("Normalization"),
    title=N_("Normalizing inputs"),
    summary=N_(
        "Features on unlike scales make the cost a long, narrow bowl. Normalize them, and descent walks straight in."
    ),
    query=NormalizationQuery,
    result=NormalizationResult,
    run=run.run,
    script_values=run.script_values,
    figures=(
        Figure(
            "surfaces",
            N_("What shape is the cost?"),
            ("scale_ratio", "at_step"),
            own_controls=("at_step", "view", "plane"),
            panels=2,
            height=375,
            ignores=("test_scaling",),
            omits=("test",),
        ),
        Figure(
            "convergence",
            N_("How fast does the cost fall?"),
            ("scale_ratio", "raw_rate"),
            ignores=("test_scaling", "view"),
            height=250,
            omits=("test",),
        ),
        Figure(
            "data",
            N_("What does normalizing do to the data?"),
            ("scale_ratio", "offset", "scaler"),
            switches=(
                Switch(N_("Mistake: divide by σ²"), "scaler", on="variance", off="standard"),
                Switch(
                    N_("Mistake: scale the test set by its own statistics"),
                    "test_scaling",
                    on="own",
                    off="train",
                ),
            ),
            ignores=(*_DESCENT, "noise", "loss"),
            panels=3,
            height=350,
            omits=("test",),
        ),
        Figure(
            "test_error",
            N_("Whose statistics should scale the test set?"),
            ("test_fraction", "split"),
            own_controls=("test_fraction", "split"),
            ignores=(*_DESCENT, "scale_ratio", "offset", "test_scaling"),
            panels=2,
            height=310,
        ),
    ),
    front_controls=("dataset", "x1", "x2", "target", "scale_ratio", "scaler", "raw_rate"),
    folded_controls={
        N_("Data"): ("offset", "correlation", "noise", "m", "test_scaling", "seed"),
        N_("Descent"): ("normalized_rate", "loss", "steps", "start_x", "start_y"),
    },
    presets=PRESETS,
    steps=STEPS,
    words={
        "w1": "w₁",
        "cost": N_("cost J"),
        "step": N_("step"),
        "gap": N_("gap to the lowest cost"),
        "converged": N_("converged"),
        "raw": N_("raw"),
        "normalized": N_("normalized"),
        "start": N_("start"),
        "train": N_("training"),
        "test": N_("test"),
        "no_test": N_("no test rows"),
        "truth": N_("true y"),
        "by_training": N_("Training statistics"),
        "by_own": N_("Its own statistics"),
    },
)
