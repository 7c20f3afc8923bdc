"""The training lesson's presets. A page with no query opens on the first."""

from app.core.language import N_
from app.core.lesson import Preset

PRESETS = (
    Preset("he", N_("Variance 2/n against 1/n, 30 layers"), {"run_2": "lecun_normal"}),
    Preset(
        "wine",
        N_("Normalized inputs against raw ones"),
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
        N_("Weights of zero, too large, and right"),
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
)
