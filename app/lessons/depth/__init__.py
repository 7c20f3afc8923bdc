"""Declares the depth lesson, which shows signals vanishing and exploding in a deep stack of layers."""

from app.core.language import N_
from app.core.lesson import Figure, Lesson
from app.lessons.depth import run
from app.lessons.depth.guide import STEPS
from app.lessons.depth.presets import PRESETS
from app.lessons.depth.query import DepthQuery
from app.lessons.depth.result import DepthResult

_SHARES = ("dead_share", "saturated_share")
_SIZES = ("activation_log10_rms", "gradient_log10_rms")
_WEIGHTS = "weight_gradient_log10_rms"
_SPREADS = ("histograms", "activation_log10_std")
_SLIDERS = ("depth", "weight_scale", "init")

LESSON = Lesson(
    slug="depth",
    order=3,
    name=N_("Depth"),
    title=N_("Vanishing and exploding signals"),
    summary=N_("Every layer multiplies the signal. A factor a little off 1 compounds into nothing, or into overflow."),
    query=DepthQuery,
    result=DepthResult,
    run=run.run,
    script_values=run.script_values,
    figures=(
        Figure(
            "flow",
            N_("How large is the signal at each layer?"),
            _SLIDERS,
            panels=2,
            height=390,
            omits=(_WEIGHTS, *_SPREADS, *_SHARES),
        ),
        Figure(
            "weight_gradients",
            N_("How large is the update that each layer gets?"),
            _SLIDERS,
            height=300,
            omits=(*_SIZES, *_SPREADS, *_SHARES),
        ),
        Figure(
            "distributions",
            N_("What values do the activations take?"),
            _SLIDERS,
            panels=2,
            height=280,
            omits=(*_SIZES, _WEIGHTS, *_SHARES, "compared"),
            ignores=("compare_scale",),
        ),
        Figure(
            "units",
            N_("How many units have stopped responding?"),
            ("weight_scale", "init", "activation"),
            height=260,
            omits=(*_SIZES, _WEIGHTS, *_SPREADS, "compared"),
            ignores=("compare_scale",),
        ),
    ),
    front_controls=("depth", "weight_scale", "init", "activation"),
    folded_controls={
        N_("Network"): ("width", "shape", "widths", "bias_std", "compare_scale"),
        N_("Input and trials"): ("dataset", "scaler", "batch", "trials", "seed"),
    },
    presets=PRESETS,
    steps=STEPS,
    words={
        "layer": N_("layer l"),
        "rms": N_("size (RMS)"),
        "weight_rms": N_("RMS of ∂J/∂W"),
        "theory": N_("theory"),
        "zero": N_("exactly 0"),
        "overflow": N_("overflows at layer"),
        "underflow": N_("rounds to 0 at layer"),
        "activation": N_("activation"),
        "spread": N_("standard deviation"),
        "share": N_("share"),
        "dead": N_("dead"),
        "saturated": N_("saturated"),
    },
)
