import pytest

from benchmarks.rtsp import RtspServer
from tests.support.programs import needs


@pytest.fixture
def rtsp(tmp_path):
    needs("mediamtx"), needs("ffmpeg")
    return RtspServer(tmp_path)
