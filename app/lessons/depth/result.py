"""The depth lesson's answer."""

from pydantic import Field

from app.core.result import Record, Result
from app.lessons.shared.curves import Band, Curves


class Distribution(Record):
    layer: int
    log10_unit: float = Field(description="The centres are in units of 10 to this power.")
    centres: list[float]
    shares: list[float]


class DepthCurves(Curves):
    weight_gradient_log10_rms: Band | None


class DepthResult(DepthCurves, Result):
    widths: list[int]
    compared: DepthCurves | None = Field(description="The same networks at compare_scale.")
    activation_log10_std: list[float | None] | None = None
    dead_share: list[float] | None = Field(
        None, description="Of units with no slope for any example, layers 1 to depth."
    )
    saturated_share: list[float] | None = Field(
        None, description="Of activations where the slope is under a tenth of its peak."
    )
    histograms: list[Distribution] | None = Field(None, description="Of the first network.")
