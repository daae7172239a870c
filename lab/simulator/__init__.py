"""What a threshold does to a crowd: bias against accuracy."""
