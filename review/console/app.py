"""Putting the console together: routes, error pages and the headers that every answer carries."""

from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Event

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from core import CheckpointError
from core.records.database import Database, RecordsError
from core.settings import Site
from review.console import flags, live, login
from review.console.context import Console, LoginRequiredError, current_visitor, page
from review.console.guard import Guard


def create_app(
    site: Site, database: Database, on_confirmed: Callable[[], None], stop: Event, more: Sequence[APIRouter] = ()
) -> FastAPI:
    """`more` are routes from outside this package. They get the same login and headers."""
    app = FastAPI(openapi_url=None)
    app.state.console = Console(site, database, on_confirmed, stop)
    for routes in (login, flags, live):
        app.include_router(routes.router)
    for router in more:
        app.include_router(router, dependencies=[Depends(current_visitor)])
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for kind in (LoginRequiredError, CheckpointError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(Guard)
    return app


def _explain(request: Request, error: Exception) -> Response:
    match error:
        case LoginRequiredError() if "text/html" in request.headers.get("accept", "") or request.url.path == "/":
            return RedirectResponse("/login", 303)
        case LoginRequiredError():
            status, message = 401, "Log in first"
        case HTTPException():
            status, message = error.status_code, error.detail
        case RecordsError():
            status, message = 503, f"Nothing was stored. {error}"
        case CheckpointError():
            status, message = 409, str(error)
        case _:
            status, message = 422, "The address or the form is not valid"
    return page("error.html", None, status, message=message)
