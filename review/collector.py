"""What the console warns of, for Prometheus."""

import time
from collections.abc import Iterator

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from core.records.database import Database
from core.records.status import read_status
from core.records.tables import FlagState
from core.settings import Settings
from review import queue
from review.problems import Kind, problems


class SiteCollector(Collector):
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings = database, settings

    def collect(self) -> Iterator[GaugeMetricFamily]:
        now = time.time()
        with self._database.read() as session:
            found = {each.kind for each in problems(session, read_status(session, now), self._settings, now)}
            waiting = queue.flag_counts(session)[FlagState.WAITING]
        yield GaugeMetricFamily("checkpoint_flags_waiting", "Flags that wait for a verdict", waiting)
        family = GaugeMetricFamily("checkpoint_problem", "1 while the console shows this problem", labels=["kind"])
        for kind in Kind:
            family.add_metric([kind], kind in found)
        yield family
