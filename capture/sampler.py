"""Turning packets into the few frames a second that are looked at."""

from collections.abc import Iterator
from typing import Any

import av
from av.video.codeccontext import VideoCodecContext

from capture.decoder import Decoder
from capture.frames import Frame

USUAL_STEP_S = 1 / 25  # stands in where a timestamp is missing or goes backwards
MAX_KEYFRAME_WAIT = 300  # packets; some cameras refresh gradually and never send another keyframe
ROUGH_AFTER_S = 3.0  # about as long as it takes rough decoding to save the cost of ending it


class Sampler:
    """Gives a frame whenever a look is due and the picture is whole."""

    def __init__(self, context: VideoCodecContext, looks_per_second: float, hurry: bool = False) -> None:
        self._decoder = Decoder(context, hurry)
        self._interval = 1 / looks_per_second
        self._stamp: float | None = None
        self._at = self._due = self._exact_at = 0.0
        self._keyframe_wait = MAX_KEYFRAME_WAIT
        self.damaged = 0

    def skip_to_keyframe(self) -> None:
        self._keyframe_wait = MAX_KEYFRAME_WAIT

    def feed(self, packet: "av.Packet[Any]") -> Iterator[Frame]:
        if self._keyframe_wait and packet.size and not packet.is_keyframe:
            self._keyframe_wait -= 1
            return
        self._keyframe_wait = 0
        try:
            frames = self._decoder.decode(packet, self._may_be_due(packet), self._at - self._exact_at > ROUGH_AFTER_S)
        except av.FFmpegError:
            return self._on_damage()
        for frame in frames:
            self._advance(frame.time)
            if frame.is_corrupt:
                return self._on_damage()
            if self._is_due(self._at):
                self._due = max(self._due + self._interval, self._at + self._interval / 2)
                yield Frame(frame, self._at, self._decoder.rotation, self._redo)

    def _is_due(self, at: float) -> bool:
        return at >= self._due - 1e-3

    def _may_be_due(self, packet: "av.Packet[Any]") -> bool:
        if packet.pts is None or not packet.time_base or self._stamp is None:
            return True
        ahead_s = packet.pts * float(packet.time_base) - self._stamp
        return ahead_s <= 0 or self._is_due(self._at + ahead_s)

    def _redo(self) -> Frame | None:
        self._exact_at = self._at
        try:
            frames = self._decoder.replay()
        except av.FFmpegError:
            self._on_damage()
            return None
        return Frame(frames[-1], self._at, self._decoder.rotation) if frames else None

    def _on_damage(self) -> None:
        """Every frame up to the next keyframe inherits the smear."""
        self.damaged += 1
        self._exact_at = self._at
        self.skip_to_keyframe()

    def _advance(self, stamp: float | None) -> None:
        """Seconds since the first frame, going forwards whatever the timestamps do."""
        if self._due:
            self._at += seconds_between(self._stamp, stamp)
        self._stamp = stamp


def seconds_between(earlier: float | None, later: float | None) -> float:
    return later - earlier if earlier is not None and later is not None and later > earlier else USUAL_STEP_S
