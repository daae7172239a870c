"""Measuring the product, the tuned OpenCV loop and decoding alone on one composed scene."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import av
import psutil
from sqlalchemy import select

from capture import sources
from checkpoint.ports import on_free_ports
from checkpoint.sites import create_site
from core.faces import models
from core.faces.methods import load_method
from core.faces.photos import read_photo
from core.faces.picture import Still
from core.faces.shots import Shot, central_face, take_shot
from core.records.audit import by_itself
from core.records.database import Database
from core.records.entries import Details
from core.records.status import passage_counts, read_status
from core.records.tables import Entry, Flag, Outcome, Visit
from core.settings import Site
from lab.scenes.script import Script, Tally, tally
from lab.trial import try_video
from matcher.enrolment import Enrolment, Terms
from matcher.judge import Judge
from matcher.portraits import portrait_of
from matcher.watchlist import Watchlist

WARM_UP_S = 6


class Measured(NamedTuple):
    cores: float
    tally: Tally


def decoding_alone(video: Path) -> float:
    with av.open(str(video)) as container:
        container.streams.video[0].thread_count = 1
        began = time.process_time()
        for _ in container.decode(video=0):
            pass
        return (time.process_time() - began) / Script.beside(video).staging.seconds


def product(video: Path) -> Measured:
    """`checkpoint run` with default settings, playing the scene in a loop. One whole round is measured."""
    script = Script.beside(video)
    length = script.staging.seconds
    with TemporaryDirectory() as folder:
        site = create_site(Path(folder), on_free_ports({"cameras": {"scene": {"source": str(video), "loop": True}}}))
        database = Database(site)
        enrol(script, site, database)
        with running(site) as supervisor:
            began_at = first_frame_at(database)
            time.sleep(max(0, began_at + WARM_UP_S - time.time()))
            start, cpu = time.time(), cpu_seconds(supervisor)
            time.sleep(length)
            cores = (cpu_seconds(supervisor) - cpu) / (time.time() - start)
            with database.read() as session:
                status, counts = read_status(session, time.time()), passage_counts(session)
        if status is None or status.cameras["scene"].skipping or status.backlog_s > 1 or counts[Outcome.SHED]:
            raise SystemExit("The product did not keep up, so its CPU time would flatter it. Is the machine quiet?")
        with database.read() as session:
            seen = (
                select(Entry.name, Flag.seen_at)
                .select_from(Flag)
                .join(Flag.visit)
                .join(Visit.entry)
                .where(Flag.seen_at.between(start, start + length))
            )
            flags = [(name, (seen_at - began_at) % length) for name, seen_at in session.execute(seen)]
    return Measured(cores, tally(script.walks, flags))


def opencv_loop(video: Path, python: Path) -> tuple[Measured, str]:
    script = Script.beside(video)
    job = {"video": str(video), "watchlist": script.watchlist}
    job |= {"yunet": str(models.YUNET.path()), "sface": str(models.SFACE.path())}
    command = [str(python), "-P", str(Path(__file__).with_name("opencv_loop.py"))]
    result = json.loads(
        subprocess.run(command, input=json.dumps(job), stdout=subprocess.PIPE, text=True, check=True).stdout
    )
    return Measured(result["cpu_s"] / script.staging.seconds, _with_hindsight(script, result["matches"])), result[
        "opencv"
    ]


def product_with_hindsight(video: Path) -> Tally:
    """The loop has no threshold of its own, so this is the figure to set beside its one."""
    script = Script.beside(video)
    with TemporaryDirectory() as folder, sources.open_file(video) as container:
        site = create_site(Path(folder), {})
        database, method = Database(site), load_method(site.settings.faces)
        enrol(script, site, database)
        watchlist = Watchlist(database, method, keep=False)
        with database.read() as session:
            names = dict(session.execute(select(Entry.id, Entry.name)).all())
            judge = Judge(watchlist.index, watchlist.threshold(session, site.settings, 0).value, method)
        cases = try_video(sources.frames(container, site.settings.capture.looks_per_second), method, judge)
        faces = [(watchlist.index.search(face.vector), face.last_at) for case in cases for face in case.faces]
    return _with_hindsight(script, [(names[match.entry_id], at, match.score) for match, at in faces if match])


def _with_hindsight(script: Script, matches: list[tuple[str, float, float]]) -> Tally:
    """For names, times and scores: at the lowest threshold that gives no false flag in this scene."""
    flags: list[tuple[str, float]] = []
    for name, at, _ in sorted(matches, key=lambda match: -match[2]):
        # The loop has no passages, so one name within a passage's length counts as one flag.
        if all(name != other or abs(at - when) > script.staging.passage_s for other, when in flags):
            if tally(script.walks, [*flags, (name, at)]).false_flags:
                break
            flags.append((name, at))
    return tally(script.walks, flags)


def enrol(script: Script, site: Site, database: Database) -> None:
    method = load_method(site.settings.faces)
    enrolment = Enrolment(database, method)
    for name, photo in script.watchlist.items():
        still = Still(read_photo(Path(photo)))
        if (face := central_face(still, method)) and isinstance(shot := take_shot(still, face, method), Shot):
            portraits = [portrait_of(shot, photo, method)]
            enrolment.enrol(Details(name, "Benchmark"), portraits, by_itself(time.time()), Terms(anyway=True))


@contextmanager
def running(site: Site) -> Iterator[psutil.Process]:
    command = [sys.executable, "-m", "checkpoint", "run", "--site", str(site.folder)]
    with (site.folder / "log").open("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as process:
        try:
            yield psutil.Process(process.pid)
        finally:
            process.terminate()


def first_frame_at(database: Database) -> float:
    for _ in range(600):
        with database.read() as session:
            status = read_status(session, time.time())
        if status and status.workers and (connected_at := status.cameras["scene"].connected_at):
            return connected_at
        time.sleep(0.1)
    raise SystemExit("The product did not start within a minute")


def cpu_seconds(supervisor: psutil.Process) -> float:
    return float(sum(sum(each.cpu_times()[:2]) for each in (supervisor, *supervisor.children(recursive=True))))
