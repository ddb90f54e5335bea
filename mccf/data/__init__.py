"""Ratings: the one table type, and the ways to read, fetch, generate and split it.

Side data
---------
`attributes`
    In `Ratings`: `item_info`. Holds: Items' names and attributes, indexed by item id. A blank is: NaN.
`segments`
    In `Ratings`: `segments`. Holds: Facts about a review or its author, as categoricals. A blank is: NaN. `NA` and
    `None` are categories.
`outcomes`
    In `Ratings`: `outcomes`. Holds: Floats. Yes and no, y and n, and true and false become 1 and 0. A blank is:
    NaN, as are `N/A` and any `missing=` value but 0.
`text`
    In `Ratings`: `texts`. Holds: Review text. A blank is: `""`.

Segments, outcomes and text have one row per rating, in the order of `to_frame()`. They stay with their rows through
`take`, `min_ratings=`, a test file, reading again, `save` and pickling. If a test file lacks one of the training
file's columns, its rows are blank there. You may add or change columns in place, as in `ratings.item_info["price"]
= ...`.

`ratings.digest` is a hash of the ids and numbers, and `ratings.side_digest(parts)` is a hash of the side data.
`ratings.keeping(parts)` drops the other parts. The text of an upload or a saved file is loaded when you first use
`texts`, so the file must still exist then.

Column names that clash with mccf's output
------------------------------------------
One of the two columns is renamed, so that neither is overwritten.

A criterion called `user`, `item`, `overall`, `expected`, `rank` or `score`
    `score (criterion)` and so on, everywhere.
A criterion called `name`, `chance`, `reviews`, `reason` or `unbeaten`
    `name (criterion)` and so on, in advice only.
A criterion called `time`
    It keeps its name. In `to_frame`, exported folds and past ratings, the dates are then `time (date)`.
An attribute with the name of a criterion or of one of a list's columns
    `rank (attribute)` and so on, in advice.
"""
