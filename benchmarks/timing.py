"""Measures the time and peak memory of plain functions."""

import time
import tracemalloc
from collections.abc import Callable, Mapping
from statistics import median
from typing import TypeAlias

Job: TypeAlias = Callable[[], object]


def seconds(job: Job, clock: Callable[[], float] = time.perf_counter) -> float:
    start = clock()
    job()
    return clock() - start


def side_by_side(
    jobs: Mapping[str, Job], rounds: int, clock: Callable[[], float] = time.process_time
) -> dict[str, float]:
    """Median seconds, after a round to warm up. The jobs take turns, so a change of load falls on them all."""
    times = [{name: seconds(job, clock) for name, job in jobs.items()} for _ in range(1 + rounds)]
    return {name: median(each[name] for each in times[1:]) for name in jobs}


def peak_bytes(job: Job) -> int:
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
