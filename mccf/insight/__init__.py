"""Key-driver analysis of ratings: what an item should improve, for whom, since when, and against whom.

Start at `analysis.py`, which computes the figures for one `Subject`. `sentences/` puts them into words, and
`findings.py` offers both to users.
"""
