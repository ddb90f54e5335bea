"""What a study or a sweep writes, and the files and commands that let others repeat an experiment.

A study's folder
----------------
`results`
    One row per data set and method. The CSV's columns `best` and `tied` list the metrics on which it wins or ties,
    and `tuned` says whether it was tuned.
`by-metric`
    One table per metric, with a column per data set. It has no CSV.
`significance`
    Tests of each method against the best. The CSV has every pair.
`tuning`, `chosen`
    Default and tuned results side by side, and the settings that each fold chose.
`report.html`
    The tables and figures. It opens offline.
`record.json`
    Versions, seeds, splits, settings, hashes of the data and the code, and failures.
`study.toml`
    An exact copy, whose paths are still relative to the original's folder.
"""
