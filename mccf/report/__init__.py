"""Results as tables and figures, for the pages, the commands and Python alike.

Files that are written
----------------------
In CSV, text that a spreadsheet would run as a formula gets an apostrophe in front. Parquet files and exported folds
keep ids exact. Control characters in names are shown as spaces in messages, tables, Markdown, LaTeX, and CSV on a
terminal. They are kept in CSV that is piped or written to a file.

A CSV that names methods has the columns `settings`, `tuned` and `note` whenever some method has changed settings,
was tuned, or is unfinished or out of date. The main table always has them.

A command refuses to start if an output would overwrite one of its inputs, even through a link, or if two outputs
share a path. The one exception is `mccf replay --resume FILE --save FILE`. In Python, mccf never saves over a file
of ratings, items, events or outside predictions that the process has read.
"""
