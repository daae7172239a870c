"""The matcher's socket and its peers'. CURVE is always on: loopback is open to every user of a machine."""

import logging
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import zmq
import zmq.auth
from prometheus_client import Counter
from zmq.auth.thread import ThreadAuthenticator
from zmq.utils.monitor import recv_monitor_message

from core import CheckpointError
from core.settings import Site
from core.wire.messages import MAX_BUFFER_BYTES, Message, WireError, decode, encode

MATCHER_KEY, STAGE_KEY = "matcher", "stage"
PEER_FILES = (f"{MATCHER_KEY}.key", f"{STAGE_KEY}.key_secret")
BATCH = 256
RETELL_S, MAX_REASONS = 60, 20  # so that a bad peer cannot flood the log
PEER_EVENTS = zmq.EVENT_DISCONNECTED | zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL

log = logging.getLogger(__name__)
REFUSED = Counter("checkpoint_messages_refused", "Messages that were malformed or not expected")
PEERS_REFUSED = Counter("checkpoint_peers_refused", "Connections that failed to show a known key")
PEERS_LOST = Counter("checkpoint_peers_lost", "Connections that ended, or were cut off for an oversized message")


def create_keys(folder: Path) -> None:
    for name in (MATCHER_KEY, STAGE_KEY):
        if not (folder / f"{name}.key").exists():
            zmq.auth.create_certificates(folder, name)


class Link:
    """A socket that never blocks. Whatever it drops is resent or repeated by the sender."""

    def __init__(self, socket: zmq.Socket[bytes]) -> None:
        self._socket = socket
        self._routed = socket.type == zmq.ROUTER
        self._told_at: dict[str, float] = {}

    def send(self, message: Message, peer: bytes | None = None) -> bool:
        with suppress(zmq.Again):
            self._socket.send_multipart([peer, *encode(message)] if peer else encode(message), zmq.NOBLOCK)
            return True
        return False

    def receive(self, wait_s: float = 0) -> list[tuple[bytes, Message]]:
        """What has arrived, each with its sender. Waits only for the first."""
        received: list[tuple[bytes, Message]] = []
        for index in range(BATCH):
            # Asking for the events is many times cheaper than a poll, and cameras ask at every frame.
            if not (self._socket.poll(round(wait_s * 1000)) if wait_s and not index else self._readable()):
                break
            frames = self._socket.recv_multipart()
            peer = frames.pop(0) if self._routed else b""
            try:
                received.append((peer, decode(frames)))
            except WireError as error:
                self.refuse(str(error))
        return received

    def is_connected(self, wait_s: float) -> bool:
        return bool(self._socket.poll(round(wait_s * 1000), zmq.POLLOUT))

    def _readable(self) -> bool:
        return bool(int(self._socket.getsockopt(zmq.EVENTS)) & zmq.POLLIN)

    def refuse(self, reason: str) -> None:
        REFUSED.inc()
        if (now := time.monotonic()) >= self._told_at.get(reason, -math.inf) + RETELL_S:
            self._told_at = dict([*self._told_at.items()][-MAX_REASONS:]) | {reason: now}
            log.warning("Refused a message: %s", reason)


class Listener(Link):
    def __init__(self, socket: zmq.Socket[bytes], events: zmq.Socket[bytes]) -> None:
        super().__init__(socket)
        self._events = events

    def count_peers(self) -> None:
        while self._events.poll(0):
            was_lost = recv_monitor_message(self._events)["event"] == zmq.EVENT_DISCONNECTED
            (PEERS_LOST if was_lost else PEERS_REFUSED).inc()


@contextmanager
def listen(site: Site) -> Iterator[Listener]:
    address = site.settings.matcher.listen or site.settings.matcher.address
    with (
        zmq.Context() as context,
        _socket(context, zmq.ROUTER, site, MATCHER_KEY) as socket,
        socket.get_monitor_socket(PEER_EVENTS) as events,
    ):
        authenticator = ThreadAuthenticator(context)
        authenticator.start()
        try:
            authenticator.configure_curve(location=site.keys)
            socket.curve_server = True
            try:
                socket.bind(address)
            except zmq.ZMQError as error:
                raise CheckpointError(
                    f"Cannot listen on {address} ({zmq.strerror(error.errno or 0)}). "
                    "Stop what is using it, or change matcher.address or matcher.listen"
                ) from None
            yield Listener(socket, events)
        finally:
            socket.disable_monitor()
            authenticator.stop()


@contextmanager
def connect(site: Site) -> Iterator[Link]:
    with _socket(zmq.Context.instance(), zmq.DEALER, site, STAGE_KEY) as socket:
        socket.curve_serverkey = read_key(site.keys / f"{MATCHER_KEY}.key")[0]
        socket.immediate = True  # no stale queue builds up while the matcher is away
        socket.connect(site.settings.matcher.address)
        yield Link(socket)


def _socket(context: zmq.Context[zmq.Socket[bytes]], kind: int, site: Site, key: str) -> zmq.Socket[bytes]:
    public, secret = read_key(site.keys / f"{key}.key_secret")
    socket = context.socket(kind)
    socket.curve_publickey, socket.curve_secretkey = public, secret or b""
    socket.linger = 0
    # Little may wait on its way to the matcher, as shots are large. Its receipts are small, and come in bursts.
    socket.rcvhwm, socket.sndhwm = (BATCH, 16 * BATCH) if kind == zmq.ROUTER else (16 * BATCH, BATCH)
    socket.maxmsgsize = 2 * MAX_BUFFER_BYTES  # beyond this the peer is cut off before its message is read
    socket.heartbeat_ivl, socket.heartbeat_timeout = 2000, 6000  # notices a peer that vanished silently
    return socket


def read_key(path: Path) -> tuple[bytes, bytes | None]:
    try:
        return zmq.auth.load_certificate(path)
    except (OSError, ValueError):
        raise CheckpointError(f"Cannot read the key {path}. Copy it from the site's keys folder") from None
