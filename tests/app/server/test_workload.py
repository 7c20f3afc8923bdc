import asyncio
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from fastapi.testclient import TestClient

from app.core.refusal import Refusal
from app.main import create_app
from app.server import memory, workload
from app.server.memory import MEGABYTE, Memory
from app.server.workload import Lane, VisitorLeft, checkpoint


def run(coroutine):
    # In a thread of its own, because the browser tests keep an event loop running in this one.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, asyncio.wait_for(coroutine, 20)).result()


def test_a_full_queue_refuses_and_then_recovers():
    async def scenario():
        lane, release = Lane("test", places=2, is_background=True), threading.Event()
        waiting = [asyncio.ensure_future(lane.run(release.wait)) for _ in range(2)]
        await asyncio.sleep(0)
        with pytest.raises(Refusal) as refused:
            await lane.run(int)
        release.set()
        await asyncio.gather(*waiting)
        return refused.value.status, await lane.run(lambda: "served")

    assert run(scenario()) == (503, "served")


def test_work_stops_when_its_visitor_leaves():
    started = threading.Event()

    def endless():
        while True:
            started.set()
            checkpoint()

    async def scenario():
        lane = Lane("test", places=2, is_background=True)
        with pytest.raises(VisitorLeft):
            await lane.run(endless, lambda: asyncio.to_thread(started.wait))
        return await lane.run(lambda: "the thread is free again")

    assert run(scenario())


def test_work_that_outlasts_its_lane_starts_again_in_the_next():
    arrays = []

    def endless_in_the_first():
        array = np.zeros(1)
        arrays.append(weakref.ref(array))

        def step():  # a closure outlives its frame's variables
            checkpoint()
            return array

        while threading.current_thread().name.startswith("first"):
            step()
        step()
        assert arrays[0]() is None, "the first attempt's memory is still held"
        return threading.current_thread().name

    async def scenario():
        second = Lane("second", places=1, is_background=True)
        first = Lane("first", places=1, is_background=True, seconds=0.001, overflow=second)
        return await first.run(endless_in_the_first), first.taken, second.taken

    assert run(scenario()) == ("second_0", 0, 0)


def test_costly_requests_fill_their_own_queue_and_no_other(client, monkeypatch):
    monkeypatch.setattr(workload.SLOW, "taken", workload.SLOW.places)
    refused = client.get("/api/depth?depth=999")
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
    assert client.get("/api/depth?depth=29").status_code == 200
    monkeypatch.setattr(workload.QUICK, "taken", workload.QUICK.places)
    assert client.get("/api/depth?depth=28&seed=77").status_code == 503
    assert client.get("/health").status_code == 200


def test_a_cache_is_bounded_in_bytes():
    cache = Memory(megabytes=2)
    for key in range(10):
        cache.put(key, {"held": [np.zeros(MEGABYTE // 2, dtype=np.uint8)]})
    cache.put("too large", bytes(3 * MEGABYTE))
    assert [key for key in [*range(10), "too large"] if cache.get(key) is not None] == [7, 8, 9]


def test_an_idle_server_forgets_a_table(monkeypatch):
    monkeypatch.setattr(memory, "KEPT_SECONDS", 0.05)
    monkeypatch.setattr(memory, "SWEEP_SECONDS", 0.01)
    monkeypatch.setattr(memory, "TABLES", Memory(megabytes=1))
    table, is_forgotten = np.zeros(1), threading.Event()
    weakref.finalize(table, is_forgotten.set)
    memory.TABLES.put("key", table)
    del table
    with TestClient(create_app()):
        assert is_forgotten.wait(20)
