"""Normalizing inputs, and the shape of the cost surface."""

from app.language import N_
from app.lesson import Figure, Lesson, Preset, Switch
from app.lessons.normalization_model import NormalizationQuery, NormalizationResult
from app.lessons.normalization_run import run, script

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
    run=run,
    script=script,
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
    presets=(
        Preset("textbook", N_("Textbook"), {}),
        Preset("thousand", N_("1…1000 against 0…1"), {"dataset": "ranges"}),
        Preset("centring", N_("Centring alone"), {"plane": "bias", "scaler": "center", "offset": 2}),
        Preset("correlated", N_("Correlated"), {"correlation": 0.9}),
        Preset("whitened", N_("Whitened"), {"correlation": 0.9, "scaler": "whiten"}),
        Preset("penguins", N_("Penguins"), {"dataset": "penguins", "test_fraction": 0}),
        Preset("wine", N_("Wine, logistic"), {"dataset": "wine", "target": "class"}),
        Preset("variance", N_("σ² mistake"), {"scaler": "variance"}),
        Preset(
            "own_statistics",
            N_("Test-set mistake"),
            {"split": "shifted", "test_scaling": "own"},
            "test_error",
        ),
    ),
    words={
        "w1": "w₁",
        "cost": N_("cost J"),
        "step": N_("step"),
        "gap": N_("gap to the lowest cost"),
        "converged": N_("converged"),
        "raw": N_("raw"),
        "normalized": N_("normalized"),
        "start": N_("start"),
        "optimum": N_("optimum"),
        "train": N_("training"),
        "test": N_("test"),
        "no_test": N_("no test rows"),
        "truth": N_("true y"),
        "by_training": N_("Training statistics"),
        "by_own": N_("Its own statistics"),
    },
)
