"""Shot → descriptor."""
