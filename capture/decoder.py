"""Decoding one stream, and no more of it than the looks need.

While nobody asks for exact frames, a second decoder that leaves out the deblocking filter takes over, at three
quarters of the cost. Every frame is still seen. The packets since the keyframe are kept, so that exact frames
can be had again at once.
"""

from functools import cached_property
from typing import Any

import av
from av.video.codeccontext import VideoCodecContext
from av.video.frame import PictureType

MAX_REPLAY_PIXELS = 60 * 1920 * 1080  # what can be decoded again without falling behind
PROGRESSIVE = 1


class Decoder:
    def __init__(self, context: VideoCodecContext, hurry: bool) -> None:
        """`hurry` decodes on every core. That costs more in total, so live cameras do not."""
        context.thread_count, context.thread_type = 0 if hurry else 1, "AUTO"
        self._exact = context
        self._is_intra_only = context.codec.intra_only
        # Only H.264 says for certain which frames no other depends on.
        self._marks_leaves = context.name == "h264" and context.field_order <= PROGRESSIVE
        self._has_filter = context.name in ("h264", "hevc") and not hurry
        self._can_restart = False
        self._since_keyframe = 0
        self._kept: list[av.Packet[Any]] = []
        self.rotation = 0

    def decode(self, packet: "av.Packet[Any]", is_needed: bool, may_be_rough: bool) -> list[av.VideoFrame]:
        """Where a frame is not needed, it is decoded only if others depend on it."""
        if self._is_intra_only and not is_needed:
            return []
        if packet.is_keyframe:
            begins_rough = may_be_rough and self._can_restart and self._is_quick_to_replay()
            self._kept, self._since_keyframe = [packet] if begins_rough else [], 0
        elif self._kept:
            self._kept.append(packet)
        self._since_keyframe += 1
        if self._kept:
            frames = self._rough.decode(packet) if self._is_quick_to_replay() else []
            return frames or self.replay()
        if self._marks_leaves:
            self._exact.skip_frame = "DEFAULT" if is_needed else "NONREF"
        frames = self._exact.decode(packet)
        if frames:
            self.rotation = frames[-1].rotation
        if packet.is_keyframe:  # not so where frames are reordered, or the picture is refreshed bit by bit
            is_whole = len(frames) == 1 and frames[0].pict_type == PictureType.I
            self._can_restart = self._has_filter and is_whole and not self._exact.has_b_frames
        return frames

    def replay(self) -> list[av.VideoFrame]:
        """Go back to exact decoding. Gives the latest packet's frame again, if that was rough."""
        kept, self._kept = self._kept, []
        frames = []
        if kept:
            self._exact.flush_buffers()
            self._exact.skip_frame = "DEFAULT"
        for packet in kept:
            frames = self._exact.decode(packet)
        return frames

    def _is_quick_to_replay(self) -> bool:
        return self._since_keyframe * self._exact.width * self._exact.height <= MAX_REPLAY_PIXELS

    @cached_property
    def _rough(self) -> VideoCodecContext:
        context = av.CodecContext.create(self._exact.name, "r")
        assert isinstance(context, VideoCodecContext)
        context.extradata, context.thread_count = self._exact.extradata, 1
        context.options = {"skip_loop_filter": "all"}
        return context
