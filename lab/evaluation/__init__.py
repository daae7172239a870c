"""`checkpoint evaluate`: how often the product errs on labelled faces, and on whom."""
