"""Key-driver analysis of ratings: what an item should improve, for whom, since when, and against whom.

Start at `analysis.py`, which computes the figures for one `Subject`. `sentences/` puts them into words, and
`findings.py` offers both to users.

Importances
-----------
Figures with an interval have `_low` and `_high` columns. Blanks are imputed for importances, so no review is lost.
With under ten people per criterion, importances also use earlier reviews or everyone's. Without an overall rating,
the first outcome is the target. A note says when any of this applies.

Themes
------
Themes are clusters of words that share their contexts, found in the whole data set from 50 reviews on. A clause's
tone comes from a lexicon, its column (pros or cons), and what other people's ratings teach, so no rating proves its
own complaint's cost. Automatic titles, "nothing" and the item's own name count for nothing. Only the main language
is read, and it must have spaces between words.

Small groups
------------
For such a subject, `found.is_hidden` is true and `themes` raises an error. A theme that few raise is counted and
quoted, but its whole reviews can't be read. Beside a review, an item or a date is given only as far as enough
people share it.

Where a total less its shown groups would reveal a hidden one, the smallest shown score is withheld too. That
protects one report, not the difference between two. Rows that are items' average scores are exempt, and a note says
when data is taken for such a listing.
"""
