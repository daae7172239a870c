"""The matcher process: the one address that capture and workers connect to."""

import logging
import time
from threading import Event

from prometheus_client import Counter, Gauge
from sqlalchemy.orm import Session

from core.faces.methods import load_method
from core.records.database import Database, RecordsError
from core.records.status import SiteStatus, ThresholdStatus, write_status
from core.records.tables import Outcome
from core.settings import Site
from core.wire.messages import CameraHealth, Descriptor, End, Message, Ready, Receipt, ShotMessage
from core.wire.sockets import Link, listen
from matcher import ledger
from matcher.calibration import people_needed
from matcher.dealer import Dealer
from matcher.entries import remove_expired
from matcher.fingerprint import fingerprint
from matcher.health import Health
from matcher.judge import Case, Finding, Judge
from matcher.shadow import Shadow
from matcher.watchlist import Progress, Watchlist

TICK_S = 1.0  # counts, status and watchlist changes wait for this; a flag is stored at once

log = logging.getLogger(__name__)
PASSAGES = Counter("checkpoint_passages", "Passages by outcome", ["camera", "outcome"])
SHED = Counter("checkpoint_matcher_shed_shots", "Shots given up because workers could not keep up")
STORE_FAILURES = Counter("checkpoint_matcher_store_failures", "Times that the database could not be used")
THRESHOLD = Gauge("checkpoint_threshold", "The threshold in force")
ENTRIES = Gauge("checkpoint_watchlist_entries", "People on the watchlist")
WORKERS = Gauge("checkpoint_workers", "Workers that have granted credit")
BACKLOG = Gauge("checkpoint_backlog_seconds", "How long the oldest queued shot has waited")


def run(site: Site, stop: Event, progress: Progress = iter) -> None:
    with listen(site) as link:
        loop = MatcherLoop(site, link, progress)
        while not stop.is_set():
            loop.step()
        loop.store()


class MatcherLoop:
    def __init__(self, site: Site, link: Link, progress: Progress) -> None:
        self._settings, self._link = site.settings, link
        self._database = Database(site.database)
        self._method = load_method(site.settings.faces)
        self._watchlist = Watchlist(self._database, self._method, keep=True, progress=progress)
        self._threshold = self._read_threshold()
        self._judge = Judge(self._watchlist.index, self._threshold.value, self._method)
        self._shadow = Shadow(self._method, fingerprint(site.settings, self._method.model))
        self._needs_scrub = False
        self._dealer = Dealer(site.settings.capture.buffer_s)
        self._health = Health(site.settings.cameras)
        self._senders: dict[str, tuple[bytes, float]] = {}  # by passage: who sent it, and when last
        self._unstored: set[Finding] = set()
        self._shed_by_capture = ledger.Tally()
        self._next_tick = 0.0
        self._failing = False
        for camera in site.settings.cameras:
            for outcome in Outcome:
                PASSAGES.labels(camera, outcome)

    def step(self) -> None:
        received = self._link.receive(wait_s=min(0.25, max(0, self._next_tick - time.monotonic())))
        now = time.monotonic()
        for peer, message in received:
            self._handle(peer, message, now)
        for shot in self._dealer.shed(now):
            self._judge.pass_over(shot)
            self._health.shed_at = now
            SHED.inc()
        for peer, shot in self._dealer.deal(now):
            self._link.send(shot, peer)
        if now >= self._next_tick:
            self._next_tick = now + TICK_S
            self._forget_abandoned(now)
            self.store()
        elif self._unstored and not self._failing:
            self.store()

    def store(self) -> None:
        """Commit, and only then tell capture that it may let go. After a failure all is kept for next time."""
        try:
            self._follow_records()
            complete = [case for case in self._judge.cases.values() if case.complete]
            with self._database.write() as session:
                tally = self._write(session, complete)
        except RecordsError as error:
            STORE_FAILURES.inc()
            if not self._failing:
                log.error("%s. Flags are held in memory until it works again", error)
            self._failing = True
            return
        self._failing = False
        self._unstored.clear()
        self._shed_by_capture.clear()
        for labels, count in tally.items():
            PASSAGES.labels(*labels).inc(count)
        for case in complete:
            self._send(Receipt(case.passage, final=True))
            self._forget(case.passage)

    def _handle(self, peer: bytes, message: Message, now: float) -> None:
        if isinstance(message, CameraHealth):
            self._hear(message, now)
        if getattr(message, "model", self._method.model) != self._method.model:
            self._health.wrong_method_at = now
            return self._link.refuse("its sender uses another method or model than the matcher")
        match message:
            case ShotMessage():
                self._senders[message.passage] = peer, now
                case = self._judge.case(message)
                if message.number in case.held:
                    self._send(case.receipt())
                else:
                    self._dealer.offer(message, now)
            case End():
                self._senders[message.passage] = peer, now
                case = self._judge.case(message)
                case.end = message
                if not case.complete:
                    self._send(case.receipt())
            case Ready():
                self._dealer.grant(peer, message.credit, now)
            case Descriptor():
                if shot := self._dealer.collect(peer, message.key, now):
                    if finding := self._judge.weigh(shot, message.vector):
                        self._unstored.add(finding)
                    self._send(self._judge.case(shot).receipt())

    def _hear(self, health: CameraHealth, now: float) -> None:
        self._health.hear(health, now)
        if health.shed:
            self._health.shed_at = now
            self._shed_by_capture[health.camera, Outcome.SHED] += health.shed

    def _send(self, receipt: Receipt) -> None:
        if (sender := self._senders.get(receipt.passage)) and sender[0]:
            self._link.send(receipt, sender[0])

    def _read_threshold(self) -> ThresholdStatus:
        with self._database.read() as session:
            return self._watchlist.threshold(session, self._settings, time.time())

    def _follow_records(self) -> None:
        list_changed, before = self._watchlist.refresh(), self._threshold
        self._threshold = self._read_threshold()
        if list_changed or self._threshold.value != before.value:
            self._unstored.update(self._judge.reconsider(self._threshold.value))
        if self._needs_scrub:
            self._needs_scrub = not self._database.scrub()

    def _write(self, session: Session, complete: list[Case]) -> ledger.Tally:
        now, tally = time.time(), self._shed_by_capture.copy()
        self._needs_scrub |= bool(remove_expired(session, now))
        self._shadow.follow(session, now)
        flagging = self._shadow.people is None and not self._threshold.uncalibrated
        verdicts = self._settings.review.verdicts if flagging else None
        for finding in sorted(self._unstored, key=lambda finding: finding.seen_at):
            if ledger.store_flag(session, finding, self._method.model, verdicts, now):
                tally[finding.camera, Outcome.FLAGGED] += 1
        unflagged = ledger.uncounted(session, complete, now) if complete else []
        for case in unflagged:
            # A finding may have no flag: in shadow mode, for a volunteer, or if the entry was just removed.
            tally[case.camera, Outcome.CLEARED if case.findings else case.outcome] += 1
        self._shadow.record(session, unflagged, self._watchlist.entries, self._watchlist.index.photos)
        ledger.store_counts(session, tally, now)
        write_status(session, self._status(now))
        return tally

    def _status(self, wall: float) -> SiteStatus:
        now = time.monotonic()
        THRESHOLD.set(self._threshold.value)
        ENTRIES.set(self._watchlist.entries)
        WORKERS.set(self._dealer.workers)
        BACKLOG.set(self._dealer.backlog_s(now))
        return SiteStatus(
            at=wall,
            method=self._settings.faces.method,
            threshold=self._threshold,
            entries=self._watchlist.entries,
            undescribed_photos=len(self._watchlist.undescribed),
            workers=self._dealer.workers,
            backlog_s=self._dealer.backlog_s(now),
            shedding=self._health.shedding(now),
            wrong_method=self._health.wrong_method(now),
            cameras=self._health.cameras(now),
            shadow=None
            if self._shadow.people is None
            else (self._shadow.people, people_needed(self._settings.matcher.budget)),
        )

    def _forget_abandoned(self, now: float) -> None:
        """Passages of a capture that died. If it is alive after all, it resends them when they end."""
        for passage in list(self._judge.cases):
            _, heard_at = self._senders.setdefault(passage, (b"", now))
            if now - heard_at > 2 * self._settings.capture.buffer_s:
                self._forget(passage)

    def _forget(self, passage: str) -> None:
        self._judge.cases.pop(passage, None)
        self._senders.pop(passage, None)
