"""Jobs: what they compute, the store of their tickets and results, and the runner that executes them.

When a user's model is trained again
------------------------------------
A class with no `version` is trained on every call. With one, results are cached until something that they depend on
changes:

- The object's settings and attributes.
- The code of the class and its bases, and every function, class and constant of yours that this code names, in any
  module or notebook cell. Comments and line numbers don't count.
- The file of a module of yours that is imported inside a function, and the version of a library that is imported at
  the top.

Change `version` for what mccf can't see, such as a weights file that `learn` opens. Python keeps running a module's
old code until you reload it, and so does mccf.

A tuning search
---------------
1. The fold's training rows are split again, in the same way as the outer split, and each trial is scored on a fifth
  of them. Small data gets up to five such inner folds, so that a score rests on about 8,000 ratings.
2. The first trial uses the defaults, and the next seven are random. Optuna's TPE sampler proposes the rest, two at
  a time. A trial that diverges still counts.
3. The best settings are fitted on all the fold's training rows, and tested once.

How jobs run
------------
To ask for a job, a page or command writes a ticket file into the cache, and then watches the store for the result.
Removing the ticket stops the job. Each cache has one runner process, which hands tickets to a back end, quick jobs
first and top-N jobs last. It exits when no tickets are left, and whoever is waiting starts a new runner if it has
died. Users' own models have a runner of the same kind, in a thread of the process that holds their code.

Every job runs through `jobs.execute`, whether in a joblib worker, on a Dask worker or in the calling process. Every
fit limits the numeric libraries to one thread, so the number of workers never changes a result. A top-N job also
returns its fold's predicted ratings, from the same fit.

Each result carries a *stamp*, which is a hash of the method's module, every module of ours that a fit imports, and
the releases of the numeric libraries. It is taken from their syntax trees, so comments, docstrings and layout don't
count. A result with another stamp is out of date. A user's own code is hashed from memory, by
`jobs/fingerprint.py`.

A worker is killed
    The job runs again. Its third attempt runs alone, and after that it fails.
A result is half written or damaged
    Results are written under a temporary name and then renamed. A damaged one counts as not done.
A ticket, progress or stopped file doesn't fit its dataclass
    It is removed, and whoever is waiting queues the job again.
A training plan is damaged
    The default plan is used.
"""
