"""The figures of Nassar, Jafar and Rahhal, Knowledge-Based Systems 187 (2020) 104811.

They come from a port of the article, not from the article itself.
"""

import pandas as pd

from mccf.data.ratings import Ratings

CITATION = "Nassar, Jafar and Rahhal (2020), as given by a port of the article"
RATINGS = 81_085
USERS = 72_119
HOTELS = 1_850
_SIZE_TOLERANCE = 0.03

# MAE by optimiser.
TABLE_3 = {"adadelta": 0.9112, "adagrad": 0.7565, "adam": 0.7552, "adamax": 0.7919, "rmsprop": 0.7612, "sgd": 3.2805}
# MAE by the widths of the criteria network's hidden layers.
TABLE_4 = {
    (8,): 3.4703,
    (16, 8): 3.0678,
    (32, 16, 8): 0.9481,
    (64, 32, 16, 8): 0.7776,
    (128, 64, 32, 16, 8): 0.7552,
    (256, 128, 64, 32, 16, 8): 0.7830,
}
# DMCCF's MAE on each criterion.
TABLE_5 = {
    "value": 0.8195,
    "rooms": 0.7612,
    "location": 0.6581,
    "cleanliness": 0.6324,
    "check_in": 0.7582,
    "service": 0.7401,
    "business_service": 0.8774,
}
TABLE_5_WITH_MEAN = TABLE_5 | {"mean": 0.7495}
# Every method's figure on every metric.
TABLE_6 = pd.DataFrame.from_dict(
    {
        "svd": [0.8071, 0.8370, 0.7951, 0.5024, 0.3935, 0.7272],
        "svdpp": [0.8222, 0.8390, 0.7991, 0.5092, 0.3483, 0.7513],
        "slope-one": [0.9160, 0.8666, 0.9248, 0.5096, 0.3006, 0.7502],
        "baseline": [0.8094, 0.8391, 0.7986, 0.5025, 0.3881, 0.7374],
        "knn": [0.8115, 0.8388, 0.7984, 0.5097, 0.3865, 0.7360],
        "single-dnn": [0.7855, 0.8572, 0.9176, 0.4957, 0.4481, 0.7244],
        "dmccf": [0.7552, 0.8769, 0.9295, 0.5126, 0.4643, 0.7664],
    },
    orient="index",
    columns=["MAE", "F1", "F2", "FCP", "MAP", "MRR"],
)


def is_the_papers_data(ratings: Ratings) -> bool:
    """Recognise the paper's data by its shape, since copies differ by a hotel or so. It only decides what is shown."""
    if ratings.about.synthetic or set(ratings.criteria) != set(TABLE_5):
        return False
    size_ratios = [len(ratings) / RATINGS, ratings.n_users / USERS, ratings.n_items / HOTELS]
    return all(abs(ratio - 1) < _SIZE_TOLERANCE for ratio in size_ratios)
