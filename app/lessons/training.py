"""Real training runs, side by side."""

from app.language import N_
from app.lesson import Figure, Lesson, Preset
from app.lessons.training_model import TrainingQuery, TrainingResult
from app.lessons.training_run import run, stream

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
    run=run,
    stream=stream,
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
    presets=(
        Preset("he", N_("He against 1/n, 30 layers"), {"run_2": "lecun_normal"}),
        Preset(
            "wine",
            N_("Raw against normalized wine"),
            {
                "dataset": "wine",
                "depth": 2,
                "width": 32,
                "run_2": "none",
                "optimizer": "sgd",
                "learning_rate": "best",
                "steps": 200,
            },
        ),
        Preset(
            "circles",
            N_("Zeros, too large and He"),
            {
                "dataset": "circles",
                "depth": 6,
                "width": 32,
                "run_2": "zeros",
                "run_3": "unit_normal",
                "learning_rate": 0.01,
                "steps": 300,
            },
        ),
        Preset(
            "sigmoid",
            N_("Sigmoid against ReLU"),
            {"depth": 8, "run_2": "sigmoid", "learning_rate": 0.01, "steps": 400},
        ),
    ),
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
