"""Times how soon training streams begin, and a 30-layer run on the digits."""

import time
import zlib
from collections import deque
from collections.abc import Iterator

import numpy as np

from app.core.address import address
from app.lessons import all_lessons
from benchmarks import pytorch
from benchmarks.report import Row, judged, ms
from benchmarks.server import Server, serving
from benchmarks.timing import Job, side_by_side
from engine.activations import ACTIVATIONS
from engine.datasets import BUNDLED, Rows, split
from engine.initializers import INITIALIZERS
from engine.network import Network
from engine.optimizers import OPTIMIZERS
from engine.scalers import standardize
from engine.training import Recipe, Task, train

DEPTH, WIDTH, BATCH, STEPS, RATE = 30, 64, 64, 1000, 0.001


def digits() -> Task:
    data = BUNDLED["digits"]
    table = data.table.complete_rows([*data.features, data.label])
    rows = Rows(standardize(table[:, :-1]).transform(table[:, :-1]).astype(np.float32), table[:, -1].astype(int))
    training, test = (rows.pick(indices) for indices in split(len(rows), 0.2, 0))
    return Task(training, test, classes=10)


def first_event_seconds(server: Server, path: str) -> float:
    start, unpacker, text = time.perf_counter(), zlib.decompressobj(wbits=31), b""
    response = server.send(path)
    while b"\n\n" not in text:
        if not (chunk := response.read1()):
            raise RuntimeError(f"{path} ended without an event")
        text += unpacker.decompress(chunk)
    server.connection.close()
    return time.perf_counter() - start


def run() -> Iterator[Row]:
    with serving() as server:
        for preset in all_lessons()["training"].presets:
            wait = first_event_seconds(server, address("/api/training/stream", preset.settings))
            yield judged(f"First event of the preset `{preset.name}`", "300 ms", ms(wait), wait <= 0.3)

    task = digits()
    widths = (task.train.inputs.shape[1], *[WIDTH] * DEPTH)
    hidden = Network(widths, ACTIVATIONS["relu"], INITIALIZERS["he_normal"])
    recipe = Recipe(hidden, OPTIMIZERS["momentum"], RATE, BATCH, STEPS, 0)
    jobs: dict[str, Job] = {"ours": lambda: deque(train(task, recipe), maxlen=0)}
    if pytorch.is_installed():
        jobs["pytorch"] = lambda: pytorch.train(task, DEPTH, WIDTH, BATCH, STEPS, RATE)
    yield pytorch.compared("1,000 steps through 30 layers", side_by_side(jobs, 3), "ours", "pytorch", 1)
