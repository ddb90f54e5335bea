"""Which methods run on which folds, and what came of it."""
