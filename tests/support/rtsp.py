"""A real RTSP server on loopback."""

import json
import socket
from contextlib import suppress

import pytest

from checkpoint.ports import free_block
from tests.support.programs import needs, started, until


class RtspServer:
    def __init__(self, folder):
        self._folder, self._port = folder, free_block()
        self.url = f"rtsp://127.0.0.1:{self._port}/door"

    def serving(self, user="any", password=""):
        """Anyone may publish; `user` may watch."""
        settings = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False) | {
            "rtspAddress": f"127.0.0.1:{self._port}",
            "rtspTransports": ["tcp"],
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {"user": user, "pass": password, "permissions": [{"action": "read"}]},
            ],
            "paths": {"all_others": {}},
        }
        (self._folder / "mediamtx.yml").write_text(json.dumps(settings))
        return started([needs("mediamtx"), "mediamtx.yml"], self._folder / "mediamtx.log", cwd=self._folder)

    def publishing(self, video, loop=False, encoding="-c copy"):
        until(self._is_up)
        source = ["-re", "-stream_loop", -loop, "-i", video]
        target = [*encoding.split(), "-f", "rtsp", "-rtsp_transport", "tcp", self.url]
        return started([needs("ffmpeg"), "-v", "error", "-nostdin", *source, *target], self._folder / "ffmpeg.log")

    def _is_up(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self._port)):
            return True


@pytest.fixture
def rtsp(tmp_path):
    needs("mediamtx"), needs("ffmpeg")
    return RtspServer(tmp_path)
