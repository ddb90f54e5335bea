"""Data sets by name: the demo, the public ones and the user's uploads.

Your own data sets
------------------
A name may be any text of up to 80 characters that doesn't start with `-` or `~`. Two names must differ in more than
letter case. If a file has the same name as a data set, commands use the file.

If you give no name, mccf makes one from the file's name and its ratings, such as `survey-1a2b3c4d`. The same upload
always gets the same name. One with the same ratings that differs in anything else, such as its items file, becomes
`survey-1a2b3c4d-2`.

Appending
---------
A response id decides. It is an unused column with a name such as `ResponseId`, `review_id`
or `id`, in which nearly all values differ. Name another with `--response-id`, or set that to `none`. Rows are
matched one to one, so three equal rows against two old ones add one row. A matched row takes the export's values,
but a blank never erases anything.

What becomes of a row of the export, if it:

Has an id that the data set has
    The same response. If most such rows have other answers, the ids may only count each file's rows, so mccf asks.
Has an id that the data set lacks
    A new response, unless it matches an old row that has no id.
Equals an old row, and has a user, a time of day or a long comment
    The same response.
Has the user, item, date and ratings of an old row
    The same response.
Is in a run of rows that begins the export and ends the data set, or the other way round, in the same order
    The same response, if the run is too long to be chance. Nameless rows outside the run are then new.
Equals an old row, with nothing to tell it from another person's equal answers
    mccf shows examples and asks.
Nearly equals an old row, as after an edit, a change of status or the loss of its seconds
    mccf shows examples and asks.

What else may differ in the export:

A new column, or a missing one
    The column is blank in the rows that lack it.
Values for a column that was empty or constant, such as `wave`
    The column gets its role from all the rows.
A worded answer that nobody gave before, such as "Neutral"
    The earlier answers are numbered anew if the scale needs it.
Ids without the leading zeros that all the data set's have, or the other way round
    The zeros are restored.
A new name or attribute for an item
    It replaces the old value.
A rating or an outcome on another scale
    mccf asks. `--other-scale rescale` stretches the narrower scale onto the wider, `keep` takes the numbers as they
    are, and `separate` starts a new column.
A user, item or overall column that only one side has, or another role for a column
    An error.
Mostly other criteria, or mostly other columns and none of the items
    The file is refused as unrelated. To overrule that, name its `--criteria`.

A data set that was added with `--min-ratings` keeps the rows that this hides, and shows them once their user and
item have enough. Ignored columns and personal data are never stored, apart from the response id and the one value
of a constant column.

Removing
--------
`mccf data remove NAME` lists what would be deleted, and exits non-zero. Add `--yes` to delete the data set from the
cache, with its runs, models, training plan and the workers' copies. This includes those of its earlier versions, of
its `min_ratings` subsets, and of anything that ran under its name with other options. Drafts that an interrupted
change left go too.

Files that another data set with the same ratings needs are kept, and so is every file in `MCCF_DATA`. Clearing
results never deletes a data set.

The public data sets
--------------------
Review text. `lounges` always has its text. The two TripAdvisor sets keep theirs only with `--text`. It is kept as
written, so it may name people, and it makes the data set slower to open. If you ask for it later, mccf downloads
the source again and adds the column `review`, and your runs and models remain valid. A later `mccf data get` keeps
the text, so remove the data set to be rid of it.

`demo`. Its column `synthetic_comment` is generated from the ratings, and over a quarter of it is blank. The
comments have twelve topics, such as breakfast and wifi, whose tone follows the stay's criteria. Two more topics
match no criterion: surprise fees, and building work, which grows over the years. Both come up in low-rated stays,
mostly at about 30 hotels each.

`lounges`. A criterion of 0 is read as not rated. The overall scale changed from 5 to 10 in June 2015, and earlier
ratings are rescaled. `recommended` is nearly always 0 before 2012, when it seems not to have been recorded.

Interrupted downloads
---------------------
A download on the Data page continues for as long as the dashboard runs, even if you close the tab. After Cancel,
Ctrl-C or a failure, the next attempt fetches only the missing bytes of a single file. GitHub can't resume an
archive, such as TripAdvisor's two, so that starts again. If the server asks for a pause of up to a minute, mccf
waits and tries once more. If it sends a web page instead of the file, such as a network's sign-in page, the
download fails.

If TripAdvisor's second archive fails, the ratings are imported without the hotels' names and prices, and the next
attempt fetches only those. Until it succeeds or you remove the data set, the first archive stays in the cache, with
its authors' real names.

If `mccf data get NAME` finds an existing copy that differs from what it imports, it keeps that copy as `NAME-
earlier`.
"""
