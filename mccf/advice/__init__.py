"""Answers that people can act on: a list with its reasons, and what to improve."""
