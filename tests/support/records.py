"""Putting things into a site's records, and reading them back."""

import re
import secrets
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import httpx
import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import selectinload

from core.faces.photos import to_jpeg
from core.records.status import passage_counts, read_status
from core.records.tables import Entry, Flag, FlagShot, FlagState, Photo, Role
from matcher.enrolment import Enrolment
from matcher.portraits import read_portrait
from review import accounts

PASSWORD = "a long password"
PASSWORD_HASH = accounts.hash_password(PASSWORD)
JPEG = to_jpeg(np.full((64, 64, 3), 128, np.uint8))


def enrol(database, method, watchlist):
    enrolment = Enrolment(database, method)
    return {
        name: enrolment.enrol(name, "A test", [read_portrait(Path(photo), method)], time.time()).entry_id
        for name, photo in watchlist.items()
    }


def add_users(database, *names, role=Role.REVIEWER):
    with database.write() as session:
        return [accounts.add_user(session, name, role, PASSWORD_HASH) for name in names]


def add_flag(database, verdicts=2, name="Listed name", reason="Listed reason"):
    now = time.time()
    with database.write() as session:
        entry = Entry(name=name, reason=reason, added_at=now, photos=[Photo(digest="digest", jpeg=JPEG)])
        flag = Flag(
            passage=secrets.token_hex(),
            camera="door",
            entry=entry,
            score=0.789,
            threshold=0.456,
            model="model",
            verdicts_required=verdicts,
            state=FlagState.WAITING,
            seen_at=now,
            raised_at=now,
            shots=[FlagShot(number=0, quality=1, jpeg=JPEG)],
        )
        session.add(flag)
    return flag


def rows(database, table):
    with database.read() as session:
        return list(session.scalars(select(table).options(selectinload("*"))))


def flagged_names(database):
    return sorted(flag.entry.name for flag in rows(database, Flag) if flag.entry)


def counts(database):
    with database.read() as session:
        return passage_counts(session)


def status(database):
    with database.read() as session:
        return read_status(session, time.time())


def camera_state(database, camera="door"):
    return (known := status(database)) and known.cameras[camera].state


def stored_buffers(site):
    """Every binary or long value in the database, outside the matcher's status."""
    with closing(sqlite3.connect(site.database)) as connection:
        tables = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'status'")
        values = [
            value
            for (name,) in tables.fetchall()
            for row in connection.execute(f"SELECT * FROM {name}")
            for value in row
        ]
    return [value for value in values if isinstance(value, bytes) or len(str(value)) > 100]


def csrf_of(page):
    return re.search(r'name="csrf" value="(\w+)"', page)[1]


def give_verdict_over_http(site, name, flag_id, answer):
    with httpx.Client(base_url=site.settings.review.url, follow_redirects=True, trust_env=False) as client:
        page = client.post("/login", data={"name": name, "password": PASSWORD}).text
        client.post(f"/flags/{flag_id}/verdict", data={"answer": answer, "csrf": csrf_of(page)}).raise_for_status()
