import re
import time
from threading import Event

import pytest
from fastapi.testclient import TestClient
from msgspec.structs import replace

from core.records.status import CameraStatus, SiteStatus, ThresholdStatus, write_status
from core.records.tables import Action, Outcome, PassageCount, Verdict
from review import accounts
from review.collector import SiteCollector
from review.console.app import create_app
from tests.support import records

PUBLIC = {"/login", "/welcome/{token}"}
WATCHING = CameraStatus("watching", "", 0, 0, False)


@pytest.fixture
def app(site, database):
    records.add_users(database, "first", "second")
    return create_app(site, database, on_confirmed=lambda: None, stop=Event())


def logged_in(app, name="first"):
    client = TestClient(app)
    client.csrf = records.csrf_of(client.post("/login", data={"name": name, "password": records.PASSWORD}).text)
    return client


def answer(client, flag, verdict="same"):
    return client.post(f"/flags/{flag.id}/verdict", data={"answer": verdict, "csrf": client.csrf})


def test_every_route_but_logging_in_needs_a_login(app, database):
    records.add_flag(database)
    routes = [(method, path) for path, methods in app.openapi()["paths"].items() for method in methods]
    assert len(routes) > 10
    for method, path in routes:
        if path not in PUBLIC:
            response = TestClient(app, follow_redirects=False).request(method, re.sub(r"{\w+}", "1", path))
            assert response.status_code == 401 or response.headers["location"] == "/login", path


def test_a_verdict_needs_the_pages_own_form(app, database):
    flag, client = records.add_flag(database), logged_in(app)
    url, form = f"/flags/{flag.id}/verdict", {"answer": "same", "csrf": client.csrf}
    assert client.post(url, data=form | {"csrf": logged_in(app, "second").csrf}).status_code == 403
    assert client.post(url, data=form, headers={"sec-fetch-site": "same-site"}).status_code == 403
    assert client.post(url, data=form | {"answer": "x" * 100_000}).status_code == 413
    assert records.rows(database, Verdict) == []


def test_one_person_in_two_browsers_is_one_verdict(app, database):
    flag = records.add_flag(database)
    assert answer(logged_in(app), flag).status_code == 200
    assert "needs a different person" in answer(logged_in(app, "FIRST"), flag).text
    assert records.rows(database, Action) == []


def test_a_review_is_blind_until_the_reviewer_has_answered(app, database):
    flag, second = records.add_flag(database), logged_in(app, "second")
    answer(logged_in(app), flag)
    secrets = ("Listed name", "Listed reason", "0.789", "by first")
    for path in ("/", "/flags", f"/flags/{flag.id}"):
        assert not [each for each in secrets if each in second.get(path).text]
    page = answer(second, flag).text
    assert all(each in page for each in secrets)


def test_names_stay_text(app, database):
    flag, client = records.add_flag(database, 1, name="<script>n</script>", reason="<img src=r>"), logged_in(app)
    for page in (answer(client, flag), client.get("/flags")):
        assert "&lt;script&gt;n" in page.text
        assert "<img src=r" not in page.text
        assert "default-src 'self'" in page.headers["content-security-policy"]


def test_guessing_is_throttled(app):
    client = TestClient(app)
    statuses = [client.post("/login", data={"name": "first", "password": f"guess {n}"}).status_code for n in range(6)]
    assert statuses == [401] * 5 + [429]
    assert logged_in(app, "second")


def test_a_login_ends_with_logging_out_removal_or_time(app, database, monkeypatch):
    leaving, removed, staying = logged_in(app), logged_in(app, "second"), logged_in(app)
    stolen = TestClient(app, cookies=dict(leaving.cookies))
    leaving.post("/logout", data={"csrf": leaving.csrf})
    with database.write() as session:
        accounts.remove_user(session, accounts.find_user(session, "second"))
    assert [each.get("/flags").status_code for each in (stolen, removed, staying)] == [401, 401, 200]
    later = time.time() + accounts.LOGIN_S + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert staying.get("/flags").status_code == 401


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({}, None),
        ({"at": 0}, "The matcher is not running"),
        ({"workers": 0}, "No worker is running"),
        ({"entries": 0}, "The watchlist is empty"),
        ({"backlog_s": 9}, "9 s behind"),
        ({"shedding": True}, "Work was shed"),
        ({"shadow": (20, 500)}, "Shadow mode: nobody is flagged. 20 of the 500"),
        ({"threshold": ThresholdStatus(0.4, 10, "", uncalibrated=True)}, "not calibrated"),
        ({"threshold": ThresholdStatus(0.4, 10, "", calibration_void=True)}, "Calibrate again"),
        ({"cameras": {}}, "no camera"),
        ({"cameras": {"door": replace(WATCHING, state="frozen")}}, "Camera door shows a frozen picture"),
        ({"cameras": {"door": replace(WATCHING, skipping=True)}}, "Camera door is skipping"),
    ],
)
def test_the_console_never_looks_healthy_while_blind(change, words, app, database, site):
    assert [words in each for each in warnings(app, database, **change)] == ([True] if words else [])
    _, problems = SiteCollector(database, site.settings).collect()
    assert sum(sample.value for sample in problems.samples) == bool(words)


@pytest.mark.parametrize(
    ("verdict", "passages", "warns"), [("different", 200, True), ("different", 5000, False), ("same", 200, False)]
)
def test_flags_that_neither_the_budget_nor_confirmation_explains_raise_a_warning(
    verdict, passages, warns, app, database
):
    client = logged_in(app)
    for _ in range(6):
        answer(client, records.add_flag(database, verdicts=1), verdict)
    with database.write() as session:
        session.add(PassageCount(hour=time.time() // 3600, camera="door", outcome=Outcome.CLEARED, count=passages))
    assert any("the budget explains" in each for each in warnings(app, database)) is warns


def warnings(app, database, **change):
    healthy = SiteStatus(
        at=time.time() + 60,
        method="sface",
        threshold=ThresholdStatus(0.4, 10, "shipped table"),
        entries=1,
        undescribed_photos=0,
        workers=1,
        backlog_s=0,
        shedding=False,
        wrong_method=False,
        cameras={"door": WATCHING},
    )
    with database.write() as session:
        write_status(session, replace(healthy, **change))
    return re.findall(r'<p class="problem">(.*?)</p>', logged_in(app).get("/").text)
