"""Recommendation lists from a fitted model, with a person's own weights, filters, and a reason for each item.

Start at `advisor.py`.
"""
