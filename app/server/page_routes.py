"""The HTML routes. Every link is relative, so the app works under any path behind a proxy."""

import gzip
from collections.abc import Mapping
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from app.core.address import address, untagged
from app.core.language import CATALOGUES
from app.core.lesson import AnyLesson
from app.core.query import Query
from app.lessons import all_lessons
from app.pages.onward import carried, following
from app.pages.reference import reference_sections
from app.pages.rendering import render
from app.pages.stage import Stage
from app.server.http import accepts_gzip, own_path
from app.share.embedding import SNIPPETS, THEME, Embed

PAGE_METHODS = ["GET", "HEAD"]


def page(request: Request, template: str, status: int = 200, **context: Any) -> Response:
    root = "../" * own_path(request).count("/") or "./"
    language = request.query_params.get("lang")
    kept = {"lang": language} if language in CATALOGUES else {}

    def link(path: str, settings: Mapping[str, Any] | None = None) -> str:
        return address(root + path, {**(settings or {}), **kept})

    def in_language(code: str) -> str:
        return address("", {**untagged(request.query_params), "lang": code})

    html = render(template, root=root, link=link, in_language=in_language, **context).encode()
    headers = {"Cache-Control": "no-cache", "Vary": "Accept-Language, Accept-Encoding"}
    if accepts_gzip(request):
        html, headers["Content-Encoding"] = gzip.compress(html, compresslevel=4), "gzip"
    return Response(html, status, headers, "text/html")


def page_router() -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.api_route("/", methods=PAGE_METHODS)
    async def home(request: Request) -> Response:
        Query.read({name: value for name, value in request.query_params.items() if name == "lang"})
        first = next(iter(all_lessons().values()))
        return page(request, "pages/home.html", stage=Stage.read(first, {}, [first.figures[0].name]))

    @router.api_route("/docs", methods=PAGE_METHODS)
    async def reference(request: Request) -> Response:
        document = request.app.openapi()
        return page(request, "pages/reference.html", document=document, sections=reference_sections(document))

    @router.api_route("/embed/{slug}/{figure}", methods=PAGE_METHODS)
    async def embedded(slug: str, figure: str, request: Request) -> Response:
        embed = Embed.read(slug, figure, untagged(request.query_params))
        return page(request, "share/embed.html", embed=embed, stage=Stage.read(embed.lesson, embed.given, [figure]))

    for lesson in all_lessons().values():
        _add_lesson(router, lesson)
    return router


def _add_lesson(router: APIRouter, lesson: AnyLesson) -> None:
    after = following(lesson)

    @router.api_route(f"/{lesson.slug}", methods=PAGE_METHODS)
    async def show(request: Request) -> Response:
        given = untagged(request.query_params)
        given.pop("figures", None)  # a page shows them all
        step = lesson.step_named(given.pop("guide", None))
        if step and not given.keys() - {"lang"}:
            given |= {name: str(value) for name, value in step.settings.items()}
        return page(
            request,
            "pages/lesson.html",
            stage=Stage.read(lesson, given),
            guide=step.name if step else "",
            steps=[each.describe() for each in lesson.steps],
            after=after,
            theme=THEME,
            snippets=SNIPPETS,
        )

    @router.api_route(f"/{lesson.slug}/next", methods=PAGE_METHODS)
    async def go_on(request: Request) -> Response:
        if after is None:
            raise HTTPException(404)
        kept = {name: value for name, value in request.query_params.items() if name == "lang"}
        return RedirectResponse(
            address(f"../{after.slug}", carried(lesson, after, untagged(request.query_params)) | kept)
        )
