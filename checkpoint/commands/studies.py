"""Understanding the system before trusting it."""

from checkpoint.commands.options import group

app = group()
