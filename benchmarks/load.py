"""Simulates visitors. They share the server's cores, so they speak just enough HTTP and parse no answer."""

import asyncio
import random
import time
from collections.abc import Callable, Coroutine, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from benchmarks.server import HOST, Server

Visitor: TypeAlias = Coroutine[Any, Any, None]

PATIENCE_SECONDS = 30


@dataclass
class Tally:
    seconds: list[float] = field(default_factory=list)  # These time the answers with status 200.
    refused: int = 0  # These got a 503 with Retry-After.
    failed: int = 0  # These got anything else, or no answer.

    def percentile(self, rank: float) -> float:
        return float(np.percentile(self.seconds, rank)) if self.seconds else np.inf


class Connection:
    """An HTTP connection that is kept alive between requests, as a browser's is."""

    def __init__(self, server: Server, tally: Tally, patience: float | None = PATIENCE_SECONDS) -> None:
        self._port, self._tally, self._patience = server.port, tally, patience
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def get(self, path: str, due: float | None = None) -> bool:
        """Returns whether it was answered. Timing starts at `due`, so a delay caused by a slow answer counts too."""
        start, head = due or time.perf_counter(), b""
        try:
            async with asyncio.timeout(self._patience):
                head = await self._exchange(path)
        except (OSError, EOFError):
            self.close()
        if head.startswith(b"http/1.1 200"):
            self._tally.seconds.append(time.perf_counter() - start)
            return True
        if head.startswith(b"http/1.1 503") and b"retry-after:" in head:
            self._tally.refused += 1
        else:
            self._tally.failed += 1
        return False

    async def _exchange(self, path: str) -> bytes:
        if self._streams is None or self._streams[0].at_eof():
            self.close()
            self._streams = await asyncio.open_connection(HOST, self._port)
        reader, writer = self._streams
        writer.write(f"GET {path} HTTP/1.1\r\nHost: {HOST}\r\nAccept-Encoding: gzip\r\n\r\n".encode())
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        if b"content-length:" in head:
            await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
        else:
            while size := int(await reader.readuntil(b"\r\n"), 16):
                await reader.readexactly(size + 2)
            await reader.readexactly(2)
        return head

    def close(self) -> None:
        if self._streams:
            self._streams[1].close()
        self._streams = None


async def paced(server: Server, tally: Tally, path: Callable[[], str], period: float, rng: random.Random) -> None:
    """Asks every `period` seconds, starting at a random moment, with at most one request in flight."""
    connection, due = Connection(server, tally), time.perf_counter() + rng.uniform(0, period)
    try:
        while True:
            await asyncio.sleep(due - time.perf_counter())
            await connection.get(path(), due)
            due += period
    finally:
        connection.close()


async def relentless(server: Server, tally: Tally, path: Callable[[], str]) -> None:
    """Asks again as soon as it is answered, and a second after a refusal. It waits as long as a page would."""
    connection = Connection(server, tally, patience=None)
    try:
        while True:
            if not await connection.get(path()):
                await asyncio.sleep(1)
    finally:
        connection.close()


def run_for(seconds: float, visitors: Iterable[Visitor]) -> None:
    async def crowd() -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*visitors), seconds)

    asyncio.run(crowd())
