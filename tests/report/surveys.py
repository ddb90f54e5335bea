"""A survey with something to say on every question."""

import numpy as np
import pandas as pd


def survey(items=("Ox", "Elk", "Yak"), criteria=("food", "service"), cabins=("Economy", "Business"), rows=900):
    """The first criterion drives the rating and lags at the first item. The second falls in 2024."""
    random = np.random.default_rng(0)
    item = random.integers(len(items), size=rows)
    cabin = random.integers(len(cabins), size=rows)
    dates = pd.Timestamp("2022-01-01") + pd.to_timedelta(random.integers(3 * 365, size=rows), "D")
    scores = random.normal(3.6, 0.8, (rows, len(criteria)))
    scores[:, 0] -= 0.7 * (item == 0)
    scores[:, 1] -= 1.2 * (dates.year == 2024)
    scores = scores.round().clip(1, 5)
    overall = 0.6 * scores[:, 0] + 0.4 * scores[:, 1] + 0.4 * (cabin == 1) + random.normal(0, 0.4, rows)
    columns = {
        "item": np.array(items)[item],
        "date": dates,
        "cabin": np.array(cabins)[cabin],
        "overall": overall.round().clip(1, 5),
        "likelihood_to_recommend": (2.5 * overall - 2 + random.normal(0, 1, rows)).round().clip(0, 10),
        "would_return": np.where(overall + random.normal(0, 0.5, rows) > 3, "yes", "no"),
    }
    return pd.DataFrame(columns | dict(zip(criteria, scores.T, strict=True)))


TOPICS = [
    ["refund", "voucher", "compensation", "claim"],
    ["pool", "sauna", "gym", "towel"],
    ["parking", "garage", "car", "valet"],
    ["wifi", "internet", "signal", "password"],
    ["food", "soup", "bread", "salad"],
]


def commented(frame, aside=""):
    """Each comment is on two topics. Low ratings bring up refunds, in a sentence that ends with the aside."""
    random = np.random.default_rng(0)

    def sentence(words, ending=""):
        return "It was the {} and the {} with the {}".format(*random.choice(words, 3, replace=False)) + f"{ending}."

    def comment(overall):
        one, other = (TOPICS[topic] for topic in 1 + random.choice(len(TOPICS) - 1, 2, replace=False))
        is_refund = random.random() < (0.6 if overall <= 2 else 0.05)
        filler = " So it is." * random.integers(8)  # or the aside alone would decide the length
        verdict = " that was awful" if overall <= 2 else ""
        first = sentence(one, verdict if "food" in one else "")
        return f"{first} {sentence(TOPICS[0], ' we hated' + aside) if is_refund else sentence(other)}{filler}"

    return frame.assign(comment=frame["overall"].map(comment))
