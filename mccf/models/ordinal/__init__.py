"""The ordinal model: user and item effects make features, and a head turns them into a probability for each level.

The parts
---------
`criteria`
    User and item effects, fitted jointly over the overall rating and all criteria by EM.
`distributions`
    Each user's and item's own shares of the levels, shrunk toward everyone's.
`tastes`
    ALS factors, and vectors from which items a user rates at all.
`dates`
    The item's and everyone's residuals near the date. `predict` takes `times=`; lists use none.
`attributes`
    What an item's attributes predict of its effects and shares. It counts for less as the item's own ratings come
    in.
`hidden-layer`
    The head's hidden layer.

New users. The model computes a person's features from their ratings when asked, so it serves new and known people
alike.

Short histories. The head also reads how many ratings the user and the item have. If that is under three, or fewer
than any that it was trained on, the number is raised to at least the 2nd percentile of those in training. A feature
that under 1,000 rows have, and under half of them, is penalised more, as a history is where nearly everyone rates
once.

New items. Rarely rated items tend to be rated lower, but a new item's lack of ratings says nothing of its
popularity. So it is given the average amount of history that the head was trained on, and with no attributes it
gets about the mean rating. This costs a little under random folds of very sparse data, where an unseen item really
is a rare one.

Item attributes enter through a ridge regression, on a curve for each numeric attribute and on the 1,000 values and
words that most items share. Generalised cross-validation picks the penalty, and attributes are dropped if they
explain under 2%. An item that is in the items file but has no ratings gets predictions from its attributes, and can
appear in a fitted model's lists.

Fine scales. On a scale with more than 17 levels, the head predicts 16 cut points. The levels between two cuts share
the probability in the proportions that they have over all ratings.
"""
