"""Compares measurements with their targets, and prints them as a Markdown table."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

Outcome: TypeAlias = Literal["met", "**missed**", "**SKIPPED**", ""]


@dataclass(frozen=True)
class Row:
    case: str
    target: str
    measured: str
    outcome: Outcome = ""


def judged(case: str, target: str, measured: str, is_met: bool) -> Row:
    return Row(case, target, measured, "met" if is_met else "**missed**")


def skipped(case: str, reason: str) -> Row:
    return Row(case, "", reason, "**SKIPPED**")


def ms(seconds: float) -> str:
    return f"{1000 * seconds:.1f} ms" if seconds < 0.1 else f"{1000 * seconds:,.0f} ms"


def mb(size: float) -> str:
    return f"{size / 1e6:.2f} MB" if size < 1e7 else f"{size / 1e6:.0f} MB"


def faster(case: str, seconds: float, rival: str, rival_seconds: float, factor: float | None) -> Row:
    measured = f"{rival_seconds / seconds:.2f}×: {ms(seconds)} against {ms(rival_seconds)}"
    if factor is None:
        return Row(case, "", f"{measured} in {rival}")
    return judged(case, f"{factor:g}× as fast as {rival}", measured, rival_seconds >= factor * seconds)


def tenfold(case: str, seconds: list[float], sizes: list[int]) -> Row:
    """Judges how time and memory grow from a small job to one ten times its size."""
    time, memory = seconds[1] / seconds[0], sizes[1] / sizes[0]
    measured = f"time {time:.1f}× (to {ms(seconds[1])}), memory {memory:.1f}× (to {mb(sizes[1])})"
    return judged(case, "about 10×, so at most 12×", measured, max(time, memory) <= 12)


def print_table(name: str, rows: Iterable[Row]) -> None:
    print(f"\n### {name}\n\n| Case | Target | Measured | Outcome |\n|---|---|---|---|", flush=True)
    for row in rows:
        print(f"| {row.case} | {row.target} | {row.measured} | {row.outcome} |", flush=True)
