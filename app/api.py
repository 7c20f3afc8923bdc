"""The JSON routes: one for each lesson."""

import gzip
import hashlib
from typing import Any

from fastapi import APIRouter, Request, Response

from app.answers import Question, figures_control
from app.assets import accepts_gzip, code_version
from app.language import current_language
from app.lesson import AnyLesson, Record
from app.lessons import all_lessons
from app.memory import ANSWERS
from app.query import Problems, Query
from app.workload import lane_for

REFUSALS: dict[int | str, dict[str, Any]] = {
    422: {"model": Problems, "description": "A value is unknown, out of range or too costly."},
    503: {"model": Problems, "description": "The queue is full. Ask again after Retry-After seconds."},
}


class Health(Record):
    status: str = "ok"


def query_parameters(query: type[Query]) -> list[dict[str, Any]]:
    """For OpenAPI. The routes read the query themselves, so that refusals are in the reader's language."""
    parameters = []
    for name, schema in query.model_json_schema()["properties"].items():
        kept = {key: value for key, value in schema.items() if key != "title" and value is not None}
        parameters.append({"name": name, "in": "query", "description": kept.pop("description"), "schema": kept})
    return parameters


def lesson_parameters(lesson: AnyLesson) -> list[dict[str, Any]]:
    figures = figures_control(lesson)
    chooser = {"name": "figures", "in": "query", "description": figures.help, "schema": figures.schema()}
    return [*query_parameters(lesson.query), chooser]


async def departure(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


def packed(record: Record) -> bytes:
    return gzip.compress(record.model_dump_json().encode(), compresslevel=1, mtime=0)


def json_response(request: Request, compressed: bytes, headers: dict[str, str]) -> Response:
    if accepts_gzip(request):
        return Response(compressed, media_type="application/json", headers=headers | {"Content-Encoding": "gzip"})
    return Response(gzip.decompress(compressed), media_type="application/json", headers=headers)


async def answer(lesson: AnyLesson, request: Request) -> Response:
    question = Question.read(lesson, request.query_params)
    identity = (
        code_version(),
        lesson.slug,
        question.query.settings(),
        question.figures,
        current_language.get(),
    )
    tag = f'W/"{hashlib.sha256(repr(identity).encode()).hexdigest()[:32]}"'
    # Browsers keep the answer but ask each time whether it still holds, which costs no computation.
    headers = {"ETag": tag, "Cache-Control": "public, no-cache", "Vary": "Accept-Encoding"}
    if tag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    body = ANSWERS.get(tag)
    if body is None:
        lane = lane_for(question.query.milliseconds())
        body = await lane.run(lambda: packed(question.answer()), lambda: departure(request))
        ANSWERS.put(tag, body)
    return json_response(request, body, headers)


def api_router() -> APIRouter:
    router = APIRouter()

    @router.get("/health", summary="Answers while the server runs, however busy it is")
    @router.head("/health", include_in_schema=False)
    async def health() -> Health:
        return Health()

    for lesson in all_lessons().values():
        _add_lesson(router, lesson)
    return router


def _add_lesson(router: APIRouter, lesson: AnyLesson) -> None:
    @router.get(
        f"/api/{lesson.slug}",
        operation_id=lesson.slug,
        summary=lesson.title,
        response_model=lesson.result,
        responses=REFUSALS,
        openapi_extra={"parameters": lesson_parameters(lesson)},
    )
    async def compute(request: Request) -> Response:
        return await answer(lesson, request)
