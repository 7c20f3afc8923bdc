"""Caches, each bounded in bytes. Nothing depends on a hit, so workers need share nothing."""

import asyncio
import threading
from collections.abc import Callable, Hashable
from dataclasses import is_dataclass
from typing import Any, TypeVar

import numpy as np
from cachetools import TTLCache
from pydantic import BaseModel

MEGABYTE = 2**20
# A visitor's table is promised to be gone in half an hour, and so is what was computed from it in its last moment.
KEPT_SECONDS = 14 * 60
SWEEP_SECONDS = 30
# A key, an object's header and the cache's own links.
OVERHEAD = 600

T = TypeVar("T")


def size_of(value: Any) -> int:
    """Roughly, counting arrays, bytes and text wherever records and containers hold them."""
    if isinstance(value, np.ndarray):
        return 120 + value.nbytes
    if isinstance(value, bytes | str):
        return 60 + len(value)
    if is_dataclass(value) or isinstance(value, BaseModel):
        value = vars(value)
    if isinstance(value, dict):
        value = list(value.values())
    return 60 + sum(map(size_of, value)) if isinstance(value, list | tuple) else 30


class Memory:
    def __init__(self, megabytes: int) -> None:
        self._entries: TTLCache[Hashable, Any] = TTLCache(
            megabytes * MEGABYTE, KEPT_SECONDS, getsizeof=lambda value: OVERHEAD + size_of(value)
        )
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Any:
        with self._lock:
            return self._entries.get(key)

    def put(self, key: Hashable, value: Any) -> None:
        if self._entries.getsizeof(value) <= self._entries.maxsize:
            with self._lock:
                self._entries[key] = value

    def recall(self, key: Hashable, compute: Callable[[], T]) -> T:
        value: T | None = self.get(key)
        if value is None:
            value = compute()
            self.put(key, value)
        return value

    def expire(self) -> None:
        with self._lock:
            self._entries.expire()

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()


DRAWS = Memory(megabytes=76)
COMPUTED = Memory(megabytes=40)
ANSWERS = Memory(megabytes=8)
TABLES = Memory(megabytes=96)


async def keep_sweeping() -> None:
    """A cache drops its old entries only when written to, which an idle server never does."""
    while True:
        await asyncio.sleep(SWEEP_SECONDS)
        for cache in (DRAWS, COMPUTED, ANSWERS, TABLES):
            cache.expire()
