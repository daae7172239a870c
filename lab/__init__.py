"""Measuring the product: composed scenes, trials on recordings, and the tables of strangers' scores."""
