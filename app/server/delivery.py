"""Computes a question's answer in the right queue and sends it: whole, or as a stream of events."""

import asyncio
import gzip
import hashlib
import zlib
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, suppress

from fastapi import Request, Response
from fastapi.responses import StreamingResponse

from app.core.language import current_language
from app.core.result import Record
from app.lessons.question import Question
from app.pages.assets import code_version
from app.server.http import accepts_gzip, departure
from app.server.memory import ANSWERS
from app.server.runtime import RUNTIME
from app.server.workload import TRAINING, VisitorLeft, busy, lane_for

# A race that is already known is played back at this pace, so that a hall opening one link costs one run.
REPLAY_SECONDS = 0.06

_races = asyncio.Semaphore(TRAINING.places)


def packed(record: Record) -> bytes:
    return gzip.compress(record.model_dump_json().encode(), compresslevel=1, mtime=0)


def _tag(question: Question) -> str:
    asked = (question.lesson.slug, question.query.model_dump(), question.figures, question.step and question.step.name)
    identity = (code_version(), asked, question.upload and question.upload.key, current_language.get())
    return f'W/"{hashlib.sha256(repr(identity).encode()).hexdigest()[:32]}"'


async def answer(question: Question, request: Request) -> Response:
    tag = _tag(question)
    # Browsers keep the answer but ask each time whether it still holds, which costs no computation.
    headers = {"ETag": tag, "Cache-Control": "public, no-cache", "Vary": "Accept-Encoding"}
    if question.upload:
        headers = {"Cache-Control": "no-store"}
    elif tag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    if question.lesson.stream:
        body = (ANSWERS.get(tag) or [each async for each in _race(question, request)])[-1]
    elif (body := ANSWERS.get(tag)) is None:
        lane = lane_for(question.query.milliseconds(question.figures))
        body = await lane.run(lambda: packed(question.answer(RUNTIME)), lambda: departure(request))
        ANSWERS.put(tag, body)
    return json_response(request, body, headers)


def json_response(request: Request, body: bytes, headers: dict[str, str]) -> Response:
    if accepts_gzip(request):
        return Response(body, media_type="application/json", headers=headers | {"Content-Encoding": "gzip"})
    return Response(gzip.decompress(body), media_type="application/json", headers=headers)


async def _race(question: Question, request: Request) -> AsyncGenerator[bytes]:
    """The packed answers on the way. Nothing is computed unless the last one has been taken."""
    if _races.locked():
        raise busy()
    async with _races:
        answers, frames = map(packed, question.answers_so_far(RUNTIME)), []
        while frame := await TRAINING.run(lambda: next(answers, b""), lambda: departure(request)):
            frames.append(frame)
            yield frame
    ANSWERS.put(_tag(question), frames)


async def _replay(frames: list[bytes]) -> AsyncGenerator[bytes]:
    for frame in frames:
        yield frame
        await asyncio.sleep(REPLAY_SECONDS)


async def event_stream(question: Question, request: Request) -> Response:
    known = ANSWERS.get(_tag(question))
    frames = _replay(known) if known else _race(question, request)
    first = await anext(frames)  # while a refusal can still have its own status
    # Each event repeats most of the one before, which one compressor for the whole stream removes.
    compressor = zlib.compressobj(level=4, wbits=31) if accepts_gzip(request) else None

    def event(frame: bytes) -> bytes:
        plain = b"data: " + gzip.decompress(frame) + b"\n\n"
        return compressor.compress(plain) + compressor.flush(zlib.Z_SYNC_FLUSH) if compressor else plain

    async def events() -> AsyncIterator[bytes]:
        async with aclosing(frames):
            yield event(first)
            with suppress(VisitorLeft):
                async for frame in frames:
                    yield event(frame)
        if compressor:
            yield compressor.flush()

    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    if compressor:
        headers["Content-Encoding"] = "gzip"
    return StreamingResponse(events(), media_type="text/event-stream", headers=headers)
