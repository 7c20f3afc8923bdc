"""Declares the training lesson, which races real training runs side by side."""

from app.core.language import N_
from app.core.lesson import Figure, Lesson
from app.lessons.training import run
from app.lessons.training.guide import STEPS
from app.lessons.training.presets import PRESETS
from app.lessons.training.query import TrainingQuery
from app.lessons.training.result import TrainingResult

LESSON = Lesson(
    slug="training",
    order=4,
    name=N_("Training"),
    title=N_("Does it train?"),
    summary=N_(
        "Race real networks on real data. They differ only in how they start, or in how their inputs are scaled."
    ),
    query=TrainingQuery,
    result=TrainingResult,
    run=run.run,
    stream=run.stream,
    figures=(
        Figure(
            "race", N_("Which run learns?"), ("depth",), panels=2, height=380, shows_progress=True, omits=("plane",)
        ),
        Figure(
            "gradients",
            N_("Where does the gradient flow?"),
            ("depth",),
            panels=2,
            height=340,
            shows_progress=True,
            omits=("plane",),
        ),
        Figure("decisions", N_("What has each network learnt?"), ("depth",), panels=2, height=340, shows_progress=True),
    ),
    front_controls=("dataset", "target", "depth", "init", "run_2", "run_3", "run_4", "learning_rate"),
    folded_controls={
        N_("Network"): ("activation", "weight_scale", "width", "shape", "widths", "bias_std"),
        N_("Training"): ("scaler", "optimizer", "batch", "steps", "seed"),
    },
    presets=PRESETS,
    steps=STEPS,
    words={
        "step": N_("step"),
        "cost": N_("Training cost"),
        "accuracy": N_("Test accuracy"),
        "cost_axis": N_("cost J"),
        "share": N_("share correct"),
        "layer": N_("layer l"),
        "gradient": N_("RMS of ∂J/∂W"),
        "diverged": N_("diverged"),
        "zero": N_("exactly 0"),
        "true": N_("true class"),
        "predicted": N_("predicted class"),
        "test": N_("test"),
    },
)
