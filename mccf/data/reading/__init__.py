"""Read a file, as people really save it, into `Ratings`.

The steps, and the modules to start from:

1. `files` opens any format as tables of text (`table`), with `headers` finding the column names.
2. `sheets` chooses the table that holds the ratings, and gives it a row for each response.
3. `roles` gives each column a role, from the user's `options`, a recipe, or else the `evidence`.
4. `scales` and `dates` parse the ratings and their times. Doubts become `questions`.
5. `reader` builds the ratings, and `proposal` records every decision as a recipe.

Naming columns
--------------
An `items.csv` beside a `ratings.csv` is found automatically. An option can name a column by its heading, by its
label, or by its first four letters or more, as long as no other column starts the same way.

On the command line, put a name that contains a comma in double quotes: `--criteria 'rooms,"food, drink"'`.

Reports and pages show a command that reads the same ratings again. If the ratings came from a DataFrame, or were
changed in Python, that command has the placeholders `DATA`, `ITEMS` and `TEST`.

Reading again
-------------
An option overrules the recipe only for the columns that it names. `missing=` and `reverse=` add to the recipe's,
and `[]` forgets them. A second reading can't bring back a column or a cell that the first left out.

When it asks
------------
mccf stops only where going on could show a wrong number, and then asks all its questions at once. Each names the
place in the file and the options that answer it, such as `--missing 0`. It asks when:

- A 0 could be the worst rating or mean "not rated", or a 6 after a scale to 5 could mean "not applicable".
- The lowest number may be the best answer, because the ratings fall where an outcome such as "would recommend"
  rises.
- An overall rating is mistyped, or a few lie outside the scale, such as one 8 among five-star ratings.
- The scale seems to have changed, because the earliest or latest ratings have a narrower range.
- No column holds ratings or reviews, or several sheets could.

`--scale-change rescale` stretches the narrower scale onto the wider one, so 1, 3 and 5 stars become 1, 5.5 and 10.
The change is dated by the first rating beyond the narrower scale. Ratings without a date stay as they are.

What speaks for each role
-------------------------
User, item
    Ids or names that repeat, under a heading such as `reviewer` or `Clothing ID`. An item fixes other columns, as a
    hotel fixes its town. First names are not users, and "Anonymous" is a blank.
Overall rating
    It names no aspect, as `Book-Rating` and "How satisfied were you overall?" don't.
Date
    It holds dates. Among several, the review's own is preferred.
Weight
    It is called a weight, and its numbers look like a survey's. `ratings.weights` has them, and a blank is 0.
Criterion
    It holds numbers or worded levels on a rating scale, which its neighbours share and which go with the other
    ratings.
Item attribute
    Each item has one value in it, apart from blanks and a few slips. Attributes serve as filters and peer groups.
Outcome
    It asks about recommending or coming back, and holds numbers, worded levels, or yes and no.
Text
    It holds sentences, or is called a review, title or comment.
Several ticks
    Its cells list options, as in `Pool;Spa`. Each option becomes a segment of yes and no.
Segment
    It holds a few repeating words, yes and no, or a code for a group such as a region.

Any other column is ignored, and mccf says why. Counts, prices, coded context, an item's averages, columns that are
computed from others, and "how important is" questions are not criteria.

How cells are read
------------------
An id
    Ids are text, so `007` differs from `7`, and `NA` is a valid id. A workbook's number 7 is `7`, and integers and
    decimals keep every digit.
An id that was already rounded
    An error. Examples are `1.23457E+17`, or a float from 2^53 up.
A blank user
    The row counts as a user of its own.
A blank item or overall rating
    The row is set aside and counted.
A repeat rating of an item by one user
    All are kept, and go into the same fold.
A row that was pasted twice
    It counts once, and is reported. It must equal an earlier row in every cell, and have a response id, a time to
    the second or a long comment.
A criterion that is blank, `N/A`, `-` or similar
    Not rated. The row stays, and no loss or metric counts that cell.
A typo or a stray value in a criterion, such as 44 or 0.4 among stars
    Not rated, with a note.
-1
    Not rated, if it is the only negative value and 0 never occurs. Codes such as 99 are too.
A worded rating
    The usual scales of satisfaction, agreement, likelihood, quality, degree and frequency become 1, 2 and so on,
    with a note. Unknown words are put in order by the other ratings, if those clearly follow them. "Don't know" is
    not rated.
`4 stars`, `4/5`, `5 - Excellent`, `4,0 su 5 stelle`
    The number.
`a) Excellent`, `1 - Excellent`
    The number or the letter's place. A scale whose words run from best to worst is turned round.

mccf picks the usual scale that holds the values, so a few ratings from 2 to 4 are taken to be on 1 to 5. A
criterion may have a scale of its own. A scale must lie within a billion of 0, and must span at least 0.001 and at
least a thousandth of its larger end.

Dates
-----
All the dates in a column must fit one format. Time zones are converted to UTC. If the order of day and month can't
be told, the dates are left out until you give `dates=`.

`2024-03-25`, `25 March 2024`, `Mar 25th, 2024`, `25-Mar-24`, `2024年3月25日`
    That day. Two-digit years run from 1969 to 2068.
`Mar-24`, `Mar '24`, `March 2024`, `03/2024`
    The first day of that month.
`01/02/2024`, `24-01-15`
    In the one order that fits every date of the column.
`01.02.2024`
    Day first, unless another date rules that out.
A date with `10:30`, `10:30:15 PM`, `+09:00`, `GMT+9` or `EST`
    That time. `GMT+9` is nine hours ahead of UTC. `CST`, `IST` and `BST` each name several zones, and are not read.
`2024`, `202403`, `20240325`, and so on to the second
    The start of that period.
`45376`
    A spreadsheet's day number, from 20,000 to 79,999.
`1711324800`
    Unix time from 1973 on, in seconds down to nanoseconds. Smaller numbers, such as a counter, need `dates="unix"`.
`10:30`, `March 24`, `24-Mar`, `03/24`, `today`, or a year outside 1800 to 2200
    Not a date. The row is undated, with a note.

Layouts
-------
mccf copes with any usual separator (including `::` and spaces) or line ending, decimal commas, a title above the
header, empty rows, stray and no-break spaces, cells merged down a column, and a leftover index column.

No header row
    The columns are named `user`, `item`, `rating` and perhaps `timestamp` if they fit, and otherwise `column 1` and
    so on.
A second header row, or SPSS's and Stata's variable labels
    They become the columns' labels. Value labels and missing codes are used too.
A repeated heading
    It is numbered: `Why? (2)`.
A Qualtrics export
    Columns are named after their questions. A question that is asked twice gains its code: `Why? (Q4)`. Previews
    and spam are set aside, and -99 is unanswered.
A SurveyMonkey export
    Columns are named after their questions, or a grid's rows. A row that two grids share gains its question: `How
    good - Food`. A column for each option folds into one for the question.
Long format, with one row per answer
    It is pivoted to one row per response, with a note. It needs a column with a name such as `question`,
    `criterion` or `aspect`, or one with `overall` among its values. A question answered twice is an error. To
    prevent the pivot, name the column of answers in `overall=`.
Nested JSON
    Each leaf becomes a column, named after its key. A clashing or vague key keeps its parent's, as in `user.id`.
    `[{"aspect": "food", "score": 4}]` gives the column `food`. For an array, messages count records instead of
    lines.
A zip, or several sheets
    mccf takes the one table that holds ratings, or the one that `sheet=` names. It skips READMEs and `__MACOSX`.
A key sheet, which gives numbers to worded answers
    Its words, in the order of their numbers, become the levels of the columns that use them.
A footer of averages or totals
    It is set aside and counted.
Headings such as `name:token` and `name:float`, and their `_seq` forms
    The column is `name`. Any other heading with a colon stays whole.

Encoding. mccf uses the byte-order mark if there is one, and otherwise guesses with chardetng from the first lines
that aren't ASCII. It reports any guess other than Unicode, because a few accents can mislead it. `encoding=` takes
any Python codec, such as `cp1251`, and applies to the items file too. A byte that doesn't fit the encoding is an
error.

Quotes. A quoted cell may span several lines. It is an error if the quote is never closed, is closed in mid-cell, or
encloses lines that are full rows themselves.

Size
----
A gzip or zip is measured before it is parsed, and a Parquet file is measured with its repeated values written out.
An `.xlsx` sheet is refused if it spans over 5 million cells and fills under 2% of them.

A large text file is cut into blocks of whole rows, which are parsed on all cores. NumPy splits a block of short,
unquoted cells, Arrow any other regular block, and Python's `csv` module the rest, so one ragged row slows only its
own block.
"""
