"""Flag → action: the gate, the console and delivery."""
