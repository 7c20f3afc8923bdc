"""Decides whose work runs when. Sliders come first, every queue is bounded, and unwanted work is dropped."""

import asyncio
import contextvars
import math
import threading
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import TypeVar

from app.core.language import _
from app.core.refusal import Refusal
from app.server.process import return_freed_memory

T = TypeVar("T")

# These are the longest forecasts that the quick and the medium lane take. Work that turns out to need twice as
# long starts again in the next lane.
QUICK_MILLISECONDS = 70
MEDIUM_MILLISECONDS = 400
# While sliders are waiting, background work gets one turn of this length after each pause.
TURN_SECONDS = 0.005
PAUSE_SECONDS = 0.1
# Long work returns its freed memory to the system this often.
TIDY_SECONDS = 0.2
# A job's processor time is read at most this often. Each reading is a call to the system, too slow for every layer.
LOOK_SECONDS = 0.005

_no_slider_waits = threading.Event()
_no_slider_waits.set()


class VisitorLeft(Exception):
    """Nobody is waiting for this work any more."""


class _Overrun(Exception):
    """The work has used up the processor time that its lane allows."""


@dataclass
class _Job:
    is_background: bool
    is_abandoned: bool = False
    turn_ends: float = 0
    next_look: float = 0
    # These two count in the processor time of the job's thread.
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
    if (now := time.monotonic()) < job.next_look:
        return
    job.next_look, used = now + LOOK_SECONDS, time.thread_time()
    if used > job.deadline:
        raise _Overrun
    if used > job.tidies_at:
        return_freed_memory()
        job.tidies_at = time.thread_time() + TIDY_SECONDS


def busy() -> Refusal:
    return Refusal("", _("The server is busy. Trying again shortly will work."), status=503)


class Lane:
    """One thread and its queue. More threads would only compete for the interpreter, so to scale, add workers."""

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

    async def run(self, work: Callable[[], T], has_waited: bool = False) -> T:
        """Cancelling this stops the work at its next checkpoint.

        Work that `has_waited` for its turn in a `Room` is let in even if the lane is full.
        """
        if self.taken >= self.places and not has_waited:
            raise busy()
        if self._overflow is None:
            return await self._attempt(work)
        with suppress(_Overrun):
            return await self._attempt(work)
        return await self._overflow.run(work, has_waited)

    async def _attempt(self, work: Callable[[], T]) -> T:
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
            # This raises a new exception, because the first one's traceback would keep the work's arrays in memory.
            raise reason

        self._count(+1)
        try:
            return await asyncio.wrap_future(self._thread.submit(contextvars.copy_context().run, perform))
        finally:
            job.is_abandoned = True
            self._count(-1)

    def _count(self, change: int) -> None:
        self.taken += change
        if not self._is_background:
            (_no_slider_waits.clear if self.taken else _no_slider_waits.set)()


class Room:
    """Lets in as many as fit in its capacity. The others wait, and are refused only if very many are waiting."""

    def __init__(self, capacity: int, most_waiting: int = 400) -> None:
        self._free, self._most_waiting = capacity, most_waiting
        self._waiting: list[asyncio.Event] = []

    @asynccontextmanager
    async def holding(self, size: int) -> AsyncIterator[None]:
        if size > self._free and len(self._waiting) >= self._most_waiting:
            raise busy()
        while size > self._free:
            self._waiting.append(freed := asyncio.Event())
            await freed.wait()
        self._free -= size
        try:
            yield
        finally:
            self._free += size
            while self._waiting:
                self._waiting.pop(0).set()


SLOW = Lane("slow", places=6, is_background=True)
# This lane keeps the heavier figures and small uploads from waiting behind work that takes seconds.
MEDIUM = Lane("medium", places=16, is_background=True, seconds=2 * MEDIUM_MILLISECONDS / 1000, overflow=SLOW)
# A full queue is about half a second of ordinary slider moves.
QUICK = Lane("quick", places=64, is_background=False, seconds=2 * QUICK_MILLISECONDS / 1000, overflow=MEDIUM)
# Races take turns in this lane, one report at a time.
TRAINING = Lane("training", places=4, is_background=True)


def lane_for(milliseconds: float) -> Lane:
    if milliseconds <= QUICK_MILLISECONDS:
        return QUICK
    return MEDIUM if milliseconds <= MEDIUM_MILLISECONDS else SLOW
