"""The matcher process: the one address that capture and workers connect to."""

import logging
import time
from threading import Event

from prometheus_client import Counter, Gauge

from core.faces.methods import load_method
from core.records.database import RecordsError
from core.records.status import SiteStatus
from core.records.tables import Outcome
from core.settings import Site
from core.wire.messages import CameraHealth, Descriptor, End, Message, Preview, Ready, Receipt, ShotMessage, Wanted
from core.wire.sockets import Link, listen
from matcher.calibration import people_needed
from matcher.dealer import Dealer
from matcher.health import Health
from matcher.keeper import Keeper
from matcher.previews import Viewers, explain
from matcher.watchlist import Progress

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
        loop.store(everything=True)


class MatcherLoop:
    def __init__(self, site: Site, link: Link, progress: Progress) -> None:
        self._settings, self._link = site.settings, link
        self._method = load_method(site.settings.faces)
        self._keeper = Keeper(site, self._method, progress)
        self._judge = self._keeper.judge
        self._dealer = Dealer(site.settings.capture.buffer_s)
        self._health = Health(site.settings.cameras)
        self._viewers = Viewers()
        self._senders: dict[str, tuple[bytes, float]] = {}  # by passage: who sent it, and when last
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
            self.store(everything=True)
        elif self._keeper.has_new_flag and not self._failing:
            self.store(everything=False)

    def store(self, everything: bool) -> None:
        """Commit, and only then tell capture that it may let go. After a failure all is kept for next time."""
        complete = [case for case in self._judge.cases.values() if case.complete] if everything else []
        try:
            tally = self._keeper.store_all(complete, self._status) if everything else self._keeper.store_flags()
        except RecordsError as error:
            STORE_FAILURES.inc()
            if not self._failing:
                log.error("%s. Flags are held in memory until it works again", error)
            self._failing = True
            return
        self._failing = False
        for labels, count in tally.items():
            PASSAGES.labels(*labels).inc(count)
        for case in complete:
            assert case.end is not None
            self._health.note_passage(case.end)
            self._send(Receipt(case.passage, final=True))
            self._forget(case.passage)

    def _handle(self, peer: bytes, message: Message, now: float) -> None:
        if isinstance(message, CameraHealth):
            self._hear(peer, message, now)
        if getattr(message, "model", self._method.model) != self._method.model:
            self._health.wrong_method_at = now
            return self._link.refuse("its sender uses another method or model than the matcher")
        match message:
            case ShotMessage() | End():
                self._take_report(peer, message, now)
            case Ready():
                self._dealer.grant(peer, message.credit, now)
            case Descriptor():
                if shot := self._dealer.collect(peer, message.key, now):
                    self._keeper.note(self._judge.weigh(shot, message.vector))
                    self._send(self._judge.case(shot).receipt())
            case Wanted():
                self._viewers.renew(peer, message, now)
            case Preview() if not self._keeper.paused:
                explained = explain(message, self._judge.cases, self._keeper.why_no_flag)
                for viewer in self._viewers.of(message, now):
                    self._link.send(explained, viewer)

    def _take_report(self, peer: bytes, report: ShotMessage | End, now: float) -> None:
        if self._keeper.paused and report.passage not in self._judge.cases:  # capture has yet to hear of the pause
            self._link.send(Receipt(report.passage, final=True), peer)
            return None
        self._senders[report.passage] = peer, now
        case = self._judge.case(report)
        if isinstance(report, End):
            case.end = report
        elif report.number not in case.held:
            return self._dealer.offer(report, now)
        if not case.complete:
            self._send(case.receipt())

    def _hear(self, peer: bytes, health: CameraHealth, now: float) -> None:
        self._health.hear(health, now)
        self._link.send(self._viewers.wanted(self._keeper.paused, now), peer)
        if health.shed:
            self._health.shed_at = now
            self._keeper.shed_by_capture[health.camera, Outcome.SHED] += health.shed

    def _send(self, receipt: Receipt) -> None:
        if (sender := self._senders.get(receipt.passage)) and sender[0]:
            self._link.send(receipt, sender[0])

    def _status(self, wall: float) -> SiteStatus:
        now, keeper = time.monotonic(), self._keeper
        THRESHOLD.set(keeper.threshold.value)
        ENTRIES.set(keeper.watchlist.entries)
        WORKERS.set(self._dealer.workers)
        BACKLOG.set(self._dealer.backlog_s(now))
        needed = people_needed(self._settings.matcher.budget)
        return SiteStatus(
            at=wall,
            method=self._settings.faces.method,
            threshold=keeper.threshold,
            entries=keeper.watchlist.entries,
            undescribed_photos=len(keeper.watchlist.undescribed),
            workers=self._dealer.workers,
            backlog_s=self._dealer.backlog_s(now),
            shedding=self._health.shedding(now),
            wrong_method=self._health.wrong_method(now),
            cameras=self._health.cameras(now),
            shadow=None if keeper.shadow.people is None else (keeper.shadow.people, needed),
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
