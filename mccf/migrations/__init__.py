"""All that mccf knows about the files of earlier releases.

Each kind of file has one `upgrade_*` function, which its loader calls on the stored header and arrays. It returns them
in today's format, so no other code needs to know an old one. Files on disk are never rewritten.

To change a format, raise its version in `storage/files.py`, and add a step to that function. A step spells out the
names and layouts of its own time instead of importing today's, so that later changes can't break it.

| Release | ratings | model | learners |
|---|---|---|---|
| 0.2.0 | 1 | 1 | 1 |
| 0.3.0 | 2 | 2 | 1 |
| 0.4.0 | 3 | 3 | 2 |
"""
