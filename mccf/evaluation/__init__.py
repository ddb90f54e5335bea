"""Metrics over stored predictions, and the tests of their differences.

Predictions and ties
--------------------
A method can make up to three predictions for a pair. MAE uses `overall`, its best guess, and the other metrics use
`expected`, its expected rating. If a run also has `score`, which is not clipped to the scale, every metric except
MAE and RMSE uses that instead. Tied predictions get the metric's expected value over every order of the tie
(McSherry and Najork, ECIR 2008).

Holdouts
--------
`--holdout 0.2` (`holdout=0.2`) replaces the folds with one test set of 20%. That is a share of the user-item pairs
with `random`, of the users or items with `user` or `item`, and of the latest ratings with `time`. With `per-user`
it is a share of each user's items, rounded to leave at least one on each side, so short histories give a larger
test set than you asked for.

Clusters
--------
The tests are paired, and clustered by what the split holds out. The same variance gives the † marks, the charts'
intervals, the head-to-head slices and a study's tests. The frame's `clusters` column counts the clusters.

`item`
    Metrics: MAE, RMSE and any `RatingMetric`. A cluster is: An item. Its part in the error comes from: A jackknife,
    which leaves out each item in turn.
`item`
    Metrics: The others, which compare a user's items. A cluster is: One of 40 random groups of items. Its part in
    the error comes from: A jackknife, which leaves out each group in turn.
Any other
    Metrics: All. A cluster is: A user. Its part in the error comes from: Linearising the metric, which is the limit
    of a bootstrap by user.

Untuned, `hybrid` predicts the same ratings as `ordinal`, so they tie on everything but the list metrics. Both are
then marked, and the summary names `ordinal`.

Slices and single users
-----------------------
- A metric is computed as if only the slice had been tested. Folds are weighted by their counts, so MAE and RMSE are
  those of all the slice's ratings.
- In whole-catalogue lists an item keeps its rank, so `catalogue_recall` by item popularity gives recall in the long
  tail. The other ranking metrics order only the test items in the slice.
- NDCG, MAP, MRR and FCP need ratings that differ, so they are undefined in a slice by true rating.

`results.by_user()`, or `--by-user`, has one row per method and tested user, with each metric and the number of test
`ratings`. A user's figure pools the folds and repeats that test them, and is NaN if the metric leaves them out. F1
and F2 come from the user's own precision and recall.

With one fold, the main table equals the mean of these rows, weighted by `ratings` for MAE and unweighted for
metrics that are averaged over users. With several folds the table averages fold by fold, so the two can differ.

Runs from version 0.2.0 leave `novelty` and the figures of returning people and strangers undefined.

Defaults of your own metric
---------------------------
`lower_is_better`, `needs_ratings`
    Default: False. Default in a `RatingMetric`: True.
`counted`
    Default: `"users"`. Default in a `RatingMetric`: `"ratings"`.
`depends_on`
    Default: `k`, `threshold`, `protocol` and `min_items`. Default in a `RatingMetric`: None of them.
`reads`
    Default: Not used. Default in a `RatingMetric`: `"prediction"`, the best guess. Set `"expected"` for the
    expected rating.

What a metric's fold holds
--------------------------
By default
    For each test rating: `users`, `truth`, `prediction`, `expected`, `score`. Also: `arrays`, all that the run
    stored.
With `needs_criteria`
    For each test rating: Also `criteria_truth` and `criteria_prediction`, with a column for each criterion and NaN
    for a blank. Also: `criteria`, their names.
With `needs_catalogue`
    For each test rating: `users`, `truth`, `ranks` (from 1). Also: `arrays`, `n_items`, `scale`, and `lists`, the
    distinct top lists as item codes padded with -1.
"""
