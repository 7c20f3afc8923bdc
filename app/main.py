"""Puts the app together."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from threadpoolctl import threadpool_limits

from app import assets, sharing
from app.api import api_router
from app.language import _
from app.lessons import all_lessons
from app.memory import keep_sweeping
from app.middleware import Surroundings, is_api
from app.pages import own_path, page, page_router
from app.query import Problems, Refusal, untagged
from app.stacks import COST_LIMIT, LAYER_COST, MOST_ACTIVATIONS, MOST_WEIGHTS, ROW_COST, WORKING_LAYERS
from app.workload import VisitorLeft

DESCRIPTION = f"""
Every parameter has a default, and the same query gives the same answer. `/<lesson>` takes the same query as
`/api/<lesson>`. A default that is not shown depends on other parameters; the answer's `settings` spell it out.
A bad or too costly value gets a 422 that names the parameter. Divergence, overflow and dead networks are
results, not errors. A size that can leave the float range travels as log10, where null is exactly zero.

A stack may cost up to {COST_LIMIT:,}: the sum over trials and layers of
n_out·n_in + 2·batch·(n_out + {ROW_COST}) + {LAYER_COST:,}. Here n_in counts 1.5 times for truncated draws and
2.75 for orthogonal. With a bias or a curved activation, the batch counts double for the identity, and `compare_scale`
doubles the cost of any other scheme. One network may have {MOST_WEIGHTS:,} weights, and batch·(width + {ROW_COST})
may add up to {MOST_ACTIVATIONS:,} over its layers, with the widest counted {WORKING_LAYERS} more times.
"""


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    sweeping = asyncio.create_task(keep_sweeping())
    yield
    sweeping.cancel()


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """A race that is cut at shutdown is no fault. Uvicorn has already said in a line that it cut it."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


def create_app() -> FastAPI:
    # BLAS counts the machine's cores, not the container's, and its threads then fight each other.
    threadpool_limits(1)
    logging.getLogger("uvicorn.error").addFilter(_is_worth_logging)
    app = FastAPI(
        title="Slopelab",
        version=version("slopelab"),
        description=DESCRIPTION,
        lifespan=_lifespan,
        docs_url=None,  # the stock pages load from another host
        redoc_url=None,
        redirect_slashes=False,  # its redirect would lose a proxy's prefix
    )
    for router in (api_router(), page_router(), sharing.router, assets.router):
        app.include_router(router)
    app.add_middleware(Surroundings, frame_ancestors=os.environ.get("SLOPELAB_FRAME_ANCESTORS"))

    @app.exception_handler(Refusal)
    async def refuse(request: Request, refusal: Refusal) -> Response:
        if is_api(request):
            headers = {"Cache-Control": "no-store"} | ({"Retry-After": "1"} if refusal.status == 503 else {})
            problems = Problems(detail=refusal.problems, remedy=refusal.remedy)
            return JSONResponse(problems.model_dump(), refusal.status, headers)
        return _error_page(request, refusal)

    @app.exception_handler(HTTPException)
    async def fail(request: Request, error: HTTPException) -> Response:
        message = _("There is nothing at this address.") if error.status_code == 404 else error.detail
        response = await refuse(request, Refusal("", message, error.status_code))
        response.headers.update(error.headers or {})
        return response

    @app.exception_handler(VisitorLeft)
    async def drop(request: Request, departure: VisitorLeft) -> Response:
        return Response(status_code=499)

    return app


def _error_page(request: Request, refusal: Refusal) -> Response:
    path = own_path(request)
    at_fault = {problem.loc[1] for problem in refusal.problems}
    given = untagged(request.query_params)
    sound = {name: value for name, value in given.items() if name not in at_fault}
    if refusal.remedy:
        sound = given | refusal.remedy.settings
    return page(
        request,
        "embed_error.html" if path.startswith("embed/") else "error.html",
        refusal.status,
        messages=[problem.msg for problem in refusal.problems],
        lesson=all_lessons().get(path.rstrip("/")),
        sound=sound if sound != given else None,
        remedy=refusal.remedy,
    )
