"""What every route needs: the site, the person who is logged in, and page rendering."""

import hashlib
import hmac
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from threading import Event
from typing import Annotated, Any

from fastapi import Depends, Form, HTTPException, Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from core.records.database import Database
from core.records.tables import User
from core.settings import Site
from review import accounts
from review.console.throttle import Throttle

templates = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters["iso"] = lambda seconds: datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
templates.filters["thousands"] = "{:,}".format


@dataclass(frozen=True)
class Console:
    site: Site
    database: Database
    on_confirmed: Callable[[], None]
    stop: Event
    throttle: Throttle = field(default_factory=Throttle)

    @property
    def cookie(self) -> str:
        """Browsers share cookies between ports, and two sites on one host must not log each other out."""
        return f"checkpoint_{self.site.settings.review.port}"


@dataclass(frozen=True)
class Visitor:
    user: User
    token: str

    @property
    def csrf(self) -> str:
        return hashlib.sha256(f"csrf:{self.token}".encode()).hexdigest()


class LoginRequiredError(Exception):
    pass


async def _console(request: Request) -> Console:
    console: Console = request.app.state.console
    return console


TheConsole = Annotated[Console, Depends(_console)]


def current_visitor(request: Request, console: TheConsole) -> Visitor:
    token = request.cookies.get(console.cookie, "")
    with console.database.read() as session:
        if (user := accounts.logged_in_user(session, token, time.time())) is None:
            raise LoginRequiredError
    return Visitor(user, token)


LoggedIn = Annotated[Visitor, Depends(current_visitor)]


def _poster(visitor: LoggedIn, csrf: Annotated[str, Form()] = "") -> Visitor:
    if not hmac.compare_digest(csrf.encode(), visitor.csrf.encode()):
        raise HTTPException(403, "This form is out of date. Go back, reload the page and try again")
    return visitor


Posting = Annotated[Visitor, Depends(_poster)]


def page(template: str, visitor: Visitor | None, status_code: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(templates.get_template(template).render(visitor=visitor, **values), status_code)
