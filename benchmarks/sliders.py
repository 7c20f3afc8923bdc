"""The time of one answer while a slider is dragged from each lesson's defaults, through HTTP."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from benchmarks.report import Row, judged, ms
from benchmarks.server import serving
from benchmarks.timing import seconds

DEPTHS = [*range(29, 19, -1), *range(31, 41)]
SCALES = np.linspace(0.8, 1.2, 20).round(3).tolist()
# The query, with the figures that are in view beside the slider; the slider; and its positions.
DRAGS: list[tuple[str, str, Sequence[float]]] = [
    ("normalization?figures=surfaces,convergence", "scale_ratio", np.linspace(2, 8, 20).round(2).tolist()),
    ("normalization?figures=surfaces,convergence", "raw_rate", np.geomspace(0.01, 0.1, 20).round(4).tolist()),
    ("depth?figures=flow", "depth", DEPTHS),
    ("depth?figures=flow", "weight_scale", SCALES),
    ("depth?figures=flow&init=unit_normal&activation=tanh", "weight_scale", SCALES),
    ("initialization?figures=schemes", "depth", DEPTHS),
    ("initialization?figures=schemes", "weight_scale", SCALES),
    ("initialization?figures=neuron", "fan_in", range(40, 80, 2)),
    ("initialization?figures=finite_width", "depth", DEPTHS),
    ("initialization?figures=jacobian", "jacobian_depth", [*range(1, 8), *range(9, 16)]),
]


def run() -> Iterator[Row]:
    with serving() as server:
        for query, slider, positions in DRAGS:
            opening = seconds(partial(server.fetch, f"/api/{query}"))
            times = [seconds(partial(server.fetch, f"/api/{query}&{slider}={value}")) for value in positions]
            usual = float(np.median(times))
            measured = f"median {ms(usual)}, slowest {ms(max(times))}; opening {ms(opening)}"
            yield judged(f"`{slider}` on `{query}`", "25 ms", measured, usual <= 0.025)
