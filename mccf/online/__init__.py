"""Event logs, learners, and the replay that predicts each event before it learns from it."""
