"""The normalization lesson's presets. A page with no query opens on the first."""

from app.core.language import N_
from app.core.lesson import Preset

PRESETS = (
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
)
