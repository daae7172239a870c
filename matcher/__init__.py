"""Descriptor → flag: the watchlist, fusion and the threshold."""
