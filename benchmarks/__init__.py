"""Side-by-side timings, and the figures in the docs. Each takes the place of its data as an argument."""
