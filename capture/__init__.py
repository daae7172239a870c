"""Camera → passages → shots."""

from core import CheckpointError


class CameraError(CheckpointError):
    """A source that cannot be read. The message gives the cause; the caller names the camera."""
