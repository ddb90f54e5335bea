"""scikit-surprise's methods, and those that are built on them.

These use Surprise's default settings. `svd` runs the steps of Surprise's `SVD` in our own compiled loop, from the
same start, so the two agree up to rounding. `baseline`, `svdpp`, `slope-one` and `knn` are fitted by Surprise
itself, and we predict from the fitted arrays.

Our `slope-one` keeps half stars, which Surprise drops. For `baseline`, `svd`, `svdpp` and `knn`, a scale that spans
less than 2 or more than 12 points is mapped onto 1 to 5, because Surprise's learning rate diverges on a scale such
as 0 to 100.
"""
