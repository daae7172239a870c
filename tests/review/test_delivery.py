import time
from threading import Event

import pytest
from sqlalchemy import update

from core.records.tables import Action, Answer, Delivery
from review import outbox
from review.gate import give_verdict
from review.service import deliver_due
from review.webhook import Webhook
from tests.support import records


@pytest.fixture
def action(database):
    (user,), flag = records.add_users(database, "a"), records.add_flag(database, verdicts=1)
    with database.write() as session:
        give_verdict(session, flag.id, user, Answer.SAME, time.time())
    return records.rows(database, Action)[0]


@pytest.fixture
def deliver(site, database, webhook):
    def deliver(url=webhook.url, stale_after_s=600, skip_wait=False):
        if skip_wait:
            with database.write() as session:
                session.execute(update(Action).values(next_attempt_at=0))
        deliver_due(database, url and Webhook(url, site.keys), stale_after_s, Event())
        return records.rows(database, Action)[0]

    return deliver


def test_a_failed_delivery_is_retried_under_the_same_id_until_it_arrives(action, deliver, webhook):
    webhook.answers += [500, 302]
    assert deliver().last_error == "the webhook answered 500"
    assert deliver(skip_wait=True).delivery is Delivery.PENDING
    assert deliver(skip_wait=True).delivery is Delivery.DELIVERED
    deliver(skip_wait=True)
    assert [headers["webhook-id"] for headers, _ in webhook.calls] == [action.id] * 3


def test_an_action_whose_sender_died_falls_due_again(action, database):
    now = time.time()
    with database.write() as session:
        assert outbox.claim(session, action.id, now, 600, lease_s=15)
        assert (outbox.due_actions(session, now + 1), outbox.due_actions(session, now + 16)) == ([], [action.id])


def test_a_stale_action_is_not_sent(action, deliver, webhook):
    assert (deliver(stale_after_s=0).delivery, webhook.calls) == (Delivery.UNDELIVERED, [])


def test_a_webhook_that_is_set_later_gets_no_old_action(action, deliver, webhook):
    assert deliver(url=None).delivery is Delivery.CONSOLE_ONLY
    assert (deliver().delivery, webhook.calls) == (Delivery.CONSOLE_ONLY, [])


def test_proxy_variables_are_ignored(action, deliver, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "http://127.0.0.1:9")
    assert deliver().delivery is Delivery.DELIVERED
