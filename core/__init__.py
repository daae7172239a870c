"""What every stage shares: settings, the wire format, faces, records and metrics."""


class CheckpointError(Exception):
    """Something that the user can put right. The message is one line with the cause and the fix."""
