"""The compiled filter against the same equations over dictionaries."""

import math
from collections import defaultdict

import numpy as np
import pandas as pd

import mccf
from mccf.online.bayes import TERMS
from mccf.online.demo import demo_log


def level(count):
    return min(count, int(2 * math.log2(count + 1)))


def plain_bayes(events):
    means, variances, pasts = defaultdict(float), {}, defaultdict(list)
    for user, item, skill, outcome in events:
        past, ability = pasts[user], means["user", user]
        tries = [position for position, event in enumerate(past) if event[0] == item]
        attempt = tries and (past[tries[-1]][2], len(tries) > 1, level(min(len(past) - tries[-1], 200)) // 2)
        topic = (past[-1][1] == skill, past[-1][0] + 1 == item) if past else (False, False)
        streak = tuple(event[2] for event in past[-3:]) if len(past) > 2 else None
        weights = {
            ("everyone", None): 1,
            ("user", user): 1,
            ("user's form", user): 1,
            ("item", item): 1,
            ("item, by the user's ability", item): ability,
            ("item, early in a history", item): len(past) < 8,
            ("skill", skill): 1,
            ("user and skill", (user, skill)): 1,
            ("position in the history", level(len(past))): 1,
            ("earlier attempts, and how long ago", tuple(attempt)): 1,
            ("last outcomes, and whether the topic is the same", (topic, streak)): 1,
            ("user's ability, by position", level(len(past))): ability,
        }
        total = sum(weight * means[term] for term, weight in weights.items())
        spread = sum(weight**2 * variances.setdefault(term, TERMS[term[0]]) for term, weight in weights.items())
        yield (chance := 1 / (1 + math.exp(-total / math.sqrt(1 + math.pi * spread / 8))))
        information = chance * (1 - chance)
        for term, weight in weights.items():
            means[term] += weight * variances[term] * (outcome - chance) / (1 + spread * information)
            variances[term] -= (weight * variances[term]) ** 2 * information / (1 + spread * information)
        means["user's form", user] *= 0.9
        for term, kept in ((("user's form", user), 0.9**2), (("user", user), 0.999)):
            variances[term] = kept * variances[term] + (1 - kept) * TERMS[term[0]]
        past.append((item, skill, outcome))


def test_bayes_is_assumed_density_filtering():
    log = demo_log(600, 6, 40)
    events = zip(*(pd.factorize(log[name])[0] for name in log.columns[:3]), log["answered_correctly"], strict=True)
    predictions = mccf.replay(log, ["bayes"], keep=True, progress=False).predictions["bayes"]
    np.testing.assert_allclose(predictions, list(plain_bayes(events)), atol=1e-5)
