"""The JSON routes: one for each lesson."""

from typing import Any

from fastapi import APIRouter, Request, Response

from app.answers import Question, figures_control
from app.delivery import answer, event_stream
from app.lesson import AnyLesson, Record
from app.lessons import all_lessons
from app.query import Problems, Query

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
        return await answer(Question.read(lesson, request.query_params), request)

    if lesson.stream:

        @router.get(
            f"/api/{lesson.slug}/stream",
            operation_id=f"{lesson.slug}_stream",
            summary="The same, as server-sent events",
            description="Each event's data is the whole answer so far. The last has progress 1.",
            response_class=Response,
            responses=REFUSALS | {200: {"content": {"text/event-stream": {}}}},
            openapi_extra={"parameters": lesson_parameters(lesson)},
        )
        async def follow(request: Request) -> Response:
            return await event_stream(Question.read(lesson, request.query_params), request)
