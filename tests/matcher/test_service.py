"""The matcher's loop on real sockets and a real database, with this test as capture and worker."""

import sqlite3
from contextlib import closing

import pytest

from core.records import database as database_module
from core.records.status import set_paused
from core.records.tables import Flag
from core.wire.messages import Descriptor, Ready, Receipt, ShotMessage
from core.wire.sockets import connect, listen
from matcher import service
from matcher.portraits import read_portrait
from tests.support import records
from tests.support.messages import end, face, shot
from tests.support.programs import until


class Peer:
    def __init__(self, loop, link, model, vectors):
        self.loop, self.link, self.model, self.vectors, self.receipts = loop, link, model, vectors, []

    def step(self):
        self.link.send(Ready(self.model, 4))
        self.loop.step()
        for _, message in self.link.receive(0.01):
            if isinstance(message, ShotMessage):
                self.link.send(Descriptor(*message.key, self.model, buffer=self.vectors[message.passage].tobytes()))
            else:
                self.receipts.append(message)

    def send(self, passage, model=None):
        until(lambda: self.link.send(shot(passage, model=model or self.model)))
        self.link.send(end(passage, [0]))

    def await_final(self, passage):
        until(lambda: self.step() or Receipt(passage, final=True) in self.receipts)
        self.receipts.clear()


@pytest.fixture
def peer(site, database, sface, people, monkeypatch):
    monkeypatch.setattr(service, "TICK_S", 0.05)
    monkeypatch.setattr(database_module, "LOCK_WAIT_S", 0.01)
    records.enrol(database, sface, {"Listed": people[0].photos[0]})
    vectors = {"listed": read_portrait(people[0].photos[1], sface).vector, "stranger": face(1)}
    with listen(site) as listening, connect(site) as link:
        yield Peer(service.MatcherLoop(site, listening, iter), link, sface.model, vectors)


def test_a_resent_passage_is_flagged_and_counted_once(peer, database):
    for passage in ("listed", "stranger") * 2:
        peer.send(passage)
        peer.await_final(passage)
    (flag,) = records.rows(database, Flag)
    assert (flag.visit.verdicts_required, len(flag.shots), flag.score > flag.threshold) == (2, 1, True)
    assert records.counts(database) == {"flagged": 1, "cleared": 1, "unusable": 0, "shed": 0, "unchecked": 0}


def test_no_final_receipt_is_sent_until_the_flag_is_committed(peer, site, database):
    with closing(sqlite3.connect(site.database)) as lock:
        lock.execute("BEGIN IMMEDIATE")
        peer.send("listed")
        until(lambda: peer.step() or any(receipt.held for receipt in peer.receipts))
        for _ in range(10):
            peer.step()
        assert not any(receipt.final for receipt in peer.receipts)
    peer.await_final("listed")
    assert records.flagged_names(database) == ["Listed"]


def test_work_of_another_model_is_refused_and_shown(peer, database):
    peer.send("listed", model="another")
    until(lambda: peer.step() or ((status := records.status(database)) and status.wrong_method))
    assert records.rows(database, Flag) == []


def test_nobody_is_compared_while_scanning_is_paused(peer, database):
    with database.write() as session:
        set_paused(session, True, records.ACTOR)
    peer.loop.store(everything=True)
    peer.send("listed")
    peer.await_final("listed")
    assert (records.rows(database, Flag), sum(records.counts(database).values())) == ([], 0)
