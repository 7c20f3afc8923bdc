"""One worker's time and memory through the costliest legal requests, and through a long mixed load."""

import random
from collections.abc import Iterator
from functools import partial

from benchmarks import costliest, hall, tables
from benchmarks.load import Tally, paced, relentless, run_for
from benchmarks.report import Row, judged, mb, ms
from benchmarks.server import Server, serving
from benchmarks.timing import seconds

MOST_BYTES = 512e6
MOST_SECONDS = 5
SOAK_STAGES = 5
# The most weights that a race may have, with the optimizer that keeps the most for each.
LARGEST_RACE = "/api/training/stream?depth=2&width=1024&batch=512&optimizer=adam&steps=20"


def _peak(case: str, server: Server) -> Row:
    return judged(case, "512 MB", mb(server.memory()), server.memory() <= MOST_BYTES)


def _timed(case: str, took: float) -> Row:
    return judged(case, f"{MOST_SECONDS} s", ms(took), took <= MOST_SECONDS)


def run() -> Iterator[Row]:
    with serving() as server:
        for seed, corner in enumerate(costliest.CORNERS):
            took = seconds(partial(server.fetch, costliest.path(corner, seed)))
            yield _timed(f"{corner.name}, `{corner.raised}={costliest.highest(corner)}`", took)
        yield _peak("Peak memory so far", server)
        for rows, columns in ((200_000, 12), (5000, 500)):
            content = tables.csv(rows, columns)
            took = seconds(partial(tables.upload, server, content))
            yield _timed(f"A table of {rows:,} × {columns}, {mb(len(content))}", took)
        yield _peak("Peak memory so far", server)
        rng, tally = random.Random(0), Tally()
        races = [relentless(server, tally, lambda: f"{LARGEST_RACE}&seed={rng.getrandbits(30)}") for _ in range(4)]
        run_for(20, races + hall.costly_visitor(server, tally))
        yield _peak("Peak memory after 20 s of those stacks beside four of the largest races", server)


def soak(duration: float) -> Iterator[Row]:
    """Every lesson with ever new seeds, so that the caches fill and turn over, beside the costliest requests."""
    rng, moves, others, sizes = random.Random(0), Tally(), Tally(), []

    def wander() -> str:
        query = rng.choice(
            ["normalization?", "depth?init=he_normal&activation=tanh&", "initialization?figures=schemes&"]
        )
        return f"/api/{query}seed={rng.getrandbits(30)}"

    with serving() as server:
        for stage in range(SOAK_STAGES):
            tables.upload(server, tables.csv(200_000, seed=stage))
            visitors = [
                *hall.students(server, moves, 50),
                *(paced(server, moves, wander, hall.MOVE_SECONDS, rng) for _ in range(5)),
                relentless(server, others, lambda: f"/api/training/stream?steps=200&seed={rng.getrandbits(30)}"),
                relentless(server, others, lambda: costliest.path(rng.choice(costliest.CORNERS), rng.getrandbits(30))),
            ]
            run_for(duration / SOAK_STAGES, visitors)
            sizes.append(server.memory("VmRSS"))
        yield _peak(f"Peak memory of one worker over {duration:g} s", server)
    yield Row("Its memory after each fifth", "", ", ".join(map(mb, sizes)))
    yield judged("Slider moves", "none fails", hall.describe(moves), not moves.failed)
    yield judged("Races and costliest requests", "none fails", hall.describe(others), not others.failed)
