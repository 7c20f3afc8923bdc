"""A lecture hall against two workers, from a cold start."""

import random
from collections.abc import Callable, Iterator
from itertools import count, cycle

from benchmarks import costliest
from benchmarks.load import Tally, Visitor, paced, relentless, run_for
from benchmarks.report import Row, judged, ms
from benchmarks.server import Server, serving

STUDENTS = 200
MOVE_SECONDS = 2
TARGET_SECONDS = 0.25
TARGET = "p95 250 ms, no errors"
CROWDS = (300, 400, 500, 600, 800, 1000, 1500, 2000)
# What a browser opens to one host.
CONNECTIONS = 6


def students(server: Server, tally: Tally, number: int) -> list[Visitor]:
    rng = random.Random(0)

    def move() -> str:
        kind = rng.choice(["activation=relu&init=he_normal", "activation=tanh&init=lecun_normal"])
        sliders = f"depth={rng.randint(5, 40)}&weight_scale={rng.uniform(0.5, 2):.5f}"
        return f"/api/depth?{kind}&{sliders}&width=64&batch=32&trials=5&figures=flow"

    return [paced(server, tally, move, MOVE_SECONDS, rng) for _ in range(number)]


def races(server: Server, tally: Tally, number: int = 4) -> list[Visitor]:
    seeds = count()
    return [
        relentless(server, tally, lambda: f"/api/training/stream?run_2=lecun_normal&seed={next(seeds)}")
        for _ in range(number)
    ]


def costly_visitor(server: Server, tally: Tally) -> list[Visitor]:
    corners, seeds = cycle(costliest.CORNERS), count(1)
    for corner in costliest.CORNERS:  # searched now, and not while the clock runs
        costliest.highest(corner)
    return [relentless(server, tally, lambda: costliest.path(next(corners), next(seeds))) for _ in range(CONNECTIONS)]


def disguised_visitor(server: Server, tally: Tally) -> list[Visitor]:
    """Its requests are forecast to be quick, and are not."""
    seeds = count(1)
    path = f"/api/depth?init=he_normal&activation=gelu&depth=500&width=2&batch=64&trials=3&{costliest.TWICE}"
    return [relentless(server, tally, lambda: f"{path}&seed={next(seeds)}") for _ in range(CONNECTIONS)]


def describe(tally: Tally) -> str:
    waits = f"median {ms(tally.percentile(50))}, p95 {ms(tally.percentile(95))}; " if tally.seconds else ""
    return f"{waits}{len(tally.seconds):,} answered, {tally.refused:,} refused, {tally.failed:,} failed"


def keeps_up(tally: Tally) -> bool:
    return tally.percentile(95) <= TARGET_SECONDS and not tally.refused and not tally.failed


def run(seconds: float) -> Iterator[Row]:
    companies: dict[str, Callable[[Server, Tally], list[Visitor]]] = {
        f"{STUDENTS} students": lambda server, tally: [],
        "With four training races": races,
        f"With the costliest requests on {CONNECTIONS} connections": costly_visitor,
        f"With requests far slower than forecast on {CONNECTIONS} connections": disguised_visitor,
    }
    for case, company in companies.items():
        moves, others = Tally(), Tally()
        with serving(workers=2) as server:
            beside = company(server, others)
            run_for(seconds, students(server, moves, STUDENTS) + beside)
        yield judged(case, TARGET, describe(moves), keeps_up(moves))
        if beside:
            yield Row("Those others, meanwhile", "", describe(others))


def overload(seconds: float) -> Iterator[Row]:
    """Ever larger halls, until a fifth of the moves are refused."""
    health, failed = Tally(), 0
    for number in CROWDS:
        moves = Tally()
        with serving(workers=2) as server:
            probes = [paced(server, health, lambda: "/health", 0.5, random.Random(seed)) for seed in range(4)]
            run_for(seconds, students(server, moves, number) + probes)
        failed += moves.failed
        yield Row(f"{number:,} students", "", describe(moves), "met" if keeps_up(moves) else "")
        if moves.refused > len(moves.seconds) / 4:
            break
    yield judged("Moves that were not answered", "all get 503 with Retry-After", f"{failed} did not", not failed)
    measured = f"{describe(health)}; slowest {ms(health.percentile(100))}"
    yield judged("`/health` throughout", "always answers", measured, not health.failed and not health.refused)
