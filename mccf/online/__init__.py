"""Event logs, learners, and the replay that predicts each event before it learns from it.

Reading a log
-------------
Logs come in the same file formats as ratings. They are streamed in blocks, except for workbooks and JSON Lines
files, which are read whole. Rows with no user, item or outcome are set aside. So are rows whose `content_type_id`
is not 0, which are lectures.

A log that you upload on the Online page is kept unchanged in the cache's `logs/` folder, until you press *Remove
this log*, which also deletes its replays. If ratings need other reading options, such as a scale, load them on the
Data page first.

One answer on several rows
--------------------------
Some logs, such as those of ASSISTments, write an answer once for each of its skills. Replayed row by row, a learner
would be asked for an outcome that it has just been told. So mccf reads such rows as one event, and says how many it
merged. Learners see the event's first skill.

A row may have the user, item, outcome and time of an earlier one. If it also has:

The same event id
    The same event. The last million events are remembered, but not from one file to the next.
Another event id
    A new attempt.
No event id, and follows it directly with another skill
    The same event.
No event id, and the same skill or none
    A new attempt.

The event id is a column such as `event_id`, `order_id` or `attempt_id`, in which each of a user's ids belongs to
one item. Name another with `--event`, or use none with `--event none`.

Timestamps
----------
Timestamps only order the events of each user. Events that are out of order are sorted within a block of 16 MB, and
disorder across blocks is an error. If no user has two different times, as when the timestamp is always 0, the
column is not used and the output says so. A replay that resumes a state with times always uses them.

Your own learner
----------------
`predict_groups(file, learner, return_learner=True)` returns the predictions and the trained copy. Copies are made
by `copy.deepcopy`, so a learner that holds a lock or an open file needs a `__deepcopy__` method.
"""
