"""Who computes when. Sliders come first, queues are bounded, and work for a visitor who left is dropped."""

import asyncio
import contextvars
import math
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from app.core.language import _
from app.core.refusal import Refusal
from app.server.process import return_freed_memory

T = TypeVar("T")

# The longest forecasts that the quick and the medium lane take. Work that then needs twice that moves down a lane.
QUICK_MILLISECONDS = 70
MEDIUM_MILLISECONDS = 400
# While sliders are waiting, background work gets one turn of this length after each pause.
TURN_SECONDS = 0.005
PAUSE_SECONDS = 0.1
# Long work returns its freed memory to the system this often.
TIDY_SECONDS = 0.2

_no_slider_waits = threading.Event()
_no_slider_waits.set()


class VisitorLeft(Exception):
    pass


class _Overrun(Exception):
    pass


@dataclass
class _Job:
    is_background: bool
    is_abandoned: bool = False
    turn_ends: float = 0
    # In its thread's CPU time.
    deadline: float = math.inf
    tidies_at: float = math.inf


_current_job: contextvars.ContextVar[_Job | None] = contextvars.ContextVar("job", default=None)


def checkpoint() -> None:
    """Long computations call this often, to stop if nobody is waiting and to let sliders pass."""
    job = _current_job.get()
    if job is None:
        return
    if job.is_background and not _no_slider_waits.is_set() and time.monotonic() > job.turn_ends:
        _no_slider_waits.wait(PAUSE_SECONDS)
        job.turn_ends = time.monotonic() + TURN_SECONDS
    if job.is_abandoned:
        raise VisitorLeft
    used = time.thread_time()
    if used > job.deadline:
        raise _Overrun
    if used > job.tidies_at:
        return_freed_memory()
        job.tidies_at = time.thread_time() + TIDY_SECONDS


def busy() -> Refusal:
    return Refusal("", _("The server is busy. Trying again shortly will work."), status=503)


class Lane:
    """One thread and its queue. More threads would only contend for the interpreter; add workers instead."""

    def __init__(
        self, name: str, places: int, is_background: bool, seconds: float = math.inf, overflow: "Lane | None" = None
    ) -> None:
        """Work that needs more than `seconds` of CPU starts again in `overflow`, so it must be safe to repeat."""
        self._thread = ThreadPoolExecutor(1, name)
        self.places = places
        self.taken = 0
        self._is_background = is_background
        self._seconds = seconds if overflow else math.inf
        self._overflow = overflow

    async def run(self, work: Callable[[], T], departure: Callable[[], Awaitable[None]] | None = None) -> T:
        """`departure` returns when the visitor leaves."""
        if self._overflow is None:
            return await self._attempt(work, departure)
        with suppress(_Overrun):
            return await self._attempt(work, departure)
        return await self._overflow.run(work, departure)

    async def _attempt(self, work: Callable[[], T], departure: Callable[[], Awaitable[None]] | None) -> T:
        if self.taken >= self.places:
            raise busy()
        job = _Job(self._is_background)

        def perform() -> T:
            started = time.thread_time()
            job.deadline, job.tidies_at = started + self._seconds, started + TIDY_SECONDS
            _current_job.set(job)
            checkpoint()
            try:
                return work()
            except (_Overrun, VisitorLeft) as stop:
                reason = type(stop)
            # A new exception: the first one's traceback would hold the work's arrays until a full garbage collection.
            raise reason

        self._count(+1)
        done = asyncio.wrap_future(self._thread.submit(contextvars.copy_context().run, perform))
        gone = asyncio.ensure_future(departure() if departure else asyncio.Future[None]())
        try:
            either: list[asyncio.Future[Any]] = [done, gone]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if not done.done():
                raise VisitorLeft
            return done.result()
        finally:
            job.is_abandoned = True
            done.cancel()
            gone.cancel()
            self._count(-1)

    def _count(self, change: int) -> None:
        self.taken += change
        if not self._is_background:
            (_no_slider_waits.clear if self.taken else _no_slider_waits.set)()


SLOW = Lane("slow", places=6, is_background=True)
# Keeps the heavier figures and small uploads from waiting behind work that takes seconds.
MEDIUM = Lane("medium", places=16, is_background=True, seconds=2 * MEDIUM_MILLISECONDS / 1000, overflow=SLOW)
# A full queue is about half a second of ordinary slider moves.
QUICK = Lane("quick", places=64, is_background=False, seconds=2 * QUICK_MILLISECONDS / 1000, overflow=MEDIUM)
# Races take turns in this lane, one report at a time.
TRAINING = Lane("training", places=4, is_background=True)


def lane_for(milliseconds: float) -> Lane:
    if milliseconds <= QUICK_MILLISECONDS:
        return QUICK
    return MEDIUM if milliseconds <= MEDIUM_MILLISECONDS else SLOW
