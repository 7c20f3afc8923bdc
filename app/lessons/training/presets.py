"""The training lesson's presets. A page with no query opens on the first."""

from app.core.language import N_
from app.core.lesson import Preset

PRESETS = (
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
)
