"""The depth lesson's presets. A page with no query opens on the first."""

from app.core.language import N_
from app.core.lesson import Preset

PRESETS = (
    Preset("course", N_("1.5·I and 0.5·I"), {}),
    Preset("linear", N_("Random linear"), {"init": "lecun_normal", "weight_scale": 1.5, "compare_scale": 0.5}),
    Preset("relu_fades", N_("ReLU fades with 1/n"), {"init": "lecun_normal", "activation": "relu"}),
    Preset("relu_holds", N_("ReLU holds with 2/n"), {"init": "he_normal", "activation": "relu"}),
    Preset("tanh", N_("tanh saturates"), {"init": "unit_normal", "activation": "tanh", "depth": 10}),
    Preset("sigmoid", N_("Sigmoid loses the gradient"), {"init": "glorot_normal", "activation": "sigmoid"}),
    Preset("thousand", N_("1,000 layers"), {"depth": 1000}),
)
