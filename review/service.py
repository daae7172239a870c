"""The review process: the console, and a thread that empties the outbox."""

import logging
import socket
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import uvicorn
from fastapi import APIRouter
from prometheus_client import REGISTRY, Counter

from core import CheckpointError
from core.records.database import Database, RecordsError
from core.settings import Review, Site
from review import outbox
from review.collector import SiteCollector
from review.console.app import create_app
from review.webhook import TIMEOUT_S, Webhook

log = logging.getLogger(__name__)
ATTEMPTS = Counter("checkpoint_delivery_attempts", "Tries at delivering an action", ["result"])


def run(site: Site, stop: Event, more: Sequence[APIRouter] = ()) -> None:
    database, confirmed = Database(site.database), Event()
    url = site.settings.actions.webhook
    webhook = Webhook(str(url), site.keys) if url else None
    REGISTRY.register(SiteCollector(database, site.settings))
    app = create_app(site, database, on_confirmed=confirmed.set, stop=stop, more=more)
    # No access log: it would hold login links.
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=2))
    with _listening(site.settings.review) as listener, ThreadPoolExecutor(1) as pool:
        serving = pool.submit(server.run, [listener])
        try:
            while not stop.is_set() and not serving.done():
                confirmed.clear()
                try:
                    deliver_due(database, webhook, site.settings.actions.stale_after_s, stop)
                except RecordsError as error:
                    log.error("%s", error)
                confirmed.wait(1)
        finally:
            stop.set()
            server.should_exit = True
        serving.result()


def deliver_due(database: Database, webhook: Webhook | None, stale_after_s: float, stop: Event) -> None:
    with database.read() as session:
        due = outbox.due_actions(session, time.time())
    for action_id in due:
        if stop.is_set():
            return
        with database.write() as session:
            if webhook is None:
                outbox.keep_in_console(session, action_id)
                continue
            payload = outbox.claim(session, action_id, time.time(), stale_after_s, lease_s=3 * TIMEOUT_S)
        if payload is not None:
            error = webhook.send(action_id, payload)
            ATTEMPTS.labels("failed" if error else "delivered").inc()
            if error:
                log.warning("Action %s will be tried again: %s", action_id, error)
            with database.write() as session:
                outbox.record_attempt(session, action_id, error, time.time())


def _listening(settings: Review) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        raise CheckpointError(
            f"Cannot serve the console on port {settings.port} ({error.strerror}). "
            "Stop what is using it, or change review.port"
        ) from None
