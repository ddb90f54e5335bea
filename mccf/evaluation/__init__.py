"""Metrics over stored predictions, and the paper's published figures."""
