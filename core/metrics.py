"""Each stage serves `/metrics` on a port of its own, counted up from `metrics.port`."""

import logging

from prometheus_client import Gauge, disable_created_metrics, start_http_server

from core import CheckpointError
from core.settings import Metrics

OFFSETS = {"matcher": 0, "review": 1, "capture": 2, "worker": 3}
MAX_WORKERS = 256

log = logging.getLogger(__name__)
STAGE = Gauge("checkpoint_stage_info", "Which stage this process is", ["stage"])


def serve_metrics(settings: Metrics, stage: str) -> int:
    """Returns the port. Workers come in any number, so each takes the first one that is free."""
    disable_created_metrics()  # type: ignore[no-untyped-call]
    STAGE.labels(stage).set(1)
    first = settings.port + OFFSETS[stage]
    for port in range(first, first + (MAX_WORKERS if stage == "worker" else 1)):
        try:
            start_http_server(port, settings.host)
        except OSError as error:
            cause = error.strerror
        else:
            log.debug("Metrics at http://%s:%d/metrics", settings.host, port)
            return port
    raise CheckpointError(
        f"Cannot serve metrics on {settings.host}:{first} ({cause}). Stop what is using it, or change metrics.port"
    )
