"""Getting actions out: the outbox and its channels, and the nudge to a phone."""
