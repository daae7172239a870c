"""Turning packets into the few frames a second that are looked at, kept as the decoder's own planes."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import av
import cv2
import numpy as np
from av.video.codeccontext import VideoCodecContext
from av.video.reformatter import ColorRange, Colorspace

from core.faces.picture import Floats, Pixels, Region, crop, resize

USUAL_STEP_S = 1 / 25  # stands in where a timestamp is missing or goes backwards
MAX_KEYFRAME_WAIT = 300  # packets; some cameras refresh gradually and never send another keyframe


class Frame:
    """An upright picture. Converting a whole 1080p frame to colour would cost as much as decoding it."""

    def __init__(self, frame: av.VideoFrame, at: float) -> None:
        self.at = at
        quarter_turns = round(frame.rotation / 90)
        if frame.format.name not in ("yuv420p", "yuvj420p"):
            frame = frame.reformat(
                format="yuv420p", dst_colorspace=Colorspace.ITU601, dst_color_range=ColorRange.JPEG, threads=1
            )
        self._to_colour = _colour_matrix(
            bt709=frame.colorspace == Colorspace.ITU709,
            full_range=frame.color_range == ColorRange.JPEG or frame.format.name == "yuvj420p",
        )
        self.luma, *self._chroma = (np.rot90(_pixels(plane), quarter_turns) for plane in frame.planes)

    @property
    def size(self) -> tuple[int, int]:
        return self.luma.shape[1], self.luma.shape[0]

    def cut(self, region: Region, size: tuple[int, int]) -> Pixels:
        half = Region(region.left // 2, region.top // 2, -(-region.width // 2), -(-region.height // 2))
        planes = [crop(self.luma, region), *(crop(plane, half, fill=128) for plane in self._chroma)]
        return cv2.transform(cv2.merge([resize(plane, size) for plane in planes]), self._to_colour)


class Sampler:
    """Decodes one stream, and gives a frame whenever a look is due and the picture is whole."""

    def __init__(self, decoder: VideoCodecContext, looks_per_second: float, hurry: bool = False) -> None:
        """`hurry` decodes on every core. That costs more in total, so live cameras do not."""
        decoder.thread_count, decoder.thread_type = 0 if hurry else 1, "AUTO"
        self._decoder = decoder
        self._interval = 1 / looks_per_second
        self._stamp: float | None = None
        self._at = self._due = 0.0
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
            frames = self._decoder.decode(packet)
        except av.FFmpegError:
            return self._on_damage()
        for frame in frames:
            self._advance(frame.time)
            if frame.is_corrupt:
                return self._on_damage()
            if self._at >= self._due - 1e-3:
                self._due = max(self._due + self._interval, self._at + self._interval / 2)
                yield Frame(frame, self._at)

    def _on_damage(self) -> None:
        """Every frame up to the next keyframe inherits the smear."""
        self.damaged += 1
        self.skip_to_keyframe()

    def _advance(self, stamp: float | None) -> None:
        """Seconds since the first frame, going forwards whatever the timestamps do."""
        if self._due:
            self._at += seconds_between(self._stamp, stamp)
        self._stamp = stamp


def seconds_between(earlier: float | None, later: float | None) -> float:
    return later - earlier if earlier is not None and later is not None and later > earlier else USUAL_STEP_S


def _pixels(plane: Any) -> Pixels:
    rows: Pixels = np.frombuffer(plane, np.uint8).reshape(plane.height, plane.line_size)
    return rows[:, : plane.width]


@cache
def _colour_matrix(bt709: bool, full_range: bool) -> Floats:
    """From Y, Cb, Cr and 1 to blue, green and red."""
    red, blue = (0.2126, 0.0722) if bt709 else (0.299, 0.114)
    luma = np.array([blue, 1 - red - blue, red])
    forward = np.array([luma, ((1, 0, 0) - luma) / (2 - 2 * blue), ((0, 0, 1) - luma) / (2 - 2 * red)])
    black, extent = (0, (255, 255, 255)) if full_range else (16, (219, 224, 224))
    backward = np.linalg.inv(forward) * 255 / extent
    return np.column_stack([backward, -backward @ (black, 128, 128)])
