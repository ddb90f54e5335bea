"""Metrics over stored predictions, and the tests of their differences."""
