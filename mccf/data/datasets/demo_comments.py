"""The demo's synthetic comments, which are written to fit its ratings.

A topic's tone follows the stay's rating of one criterion. Two troubles that no criterion names come up in low-rated
stays, mostly at a few hotels: surprise fees, and building work, which grows over the years.
"""

import itertools
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mccf.data.datasets.demo_phrases import TOPICS, TROUBLES, VERDICTS
from mccf.data.ratings import Ratings

COLUMN = "synthetic_comment"
_SHOWN_FIRST = "h223"  # the hotel that Improve opens on
_TROUBLED_HOTELS = 30
# By the stay's stars.
_BLANK = np.array([0.1, 0.15, 0.3, 0.3, 0.3])
_VERDICT_ONLY = np.array([0.05, 0.05, 0.1, 0.2, 0.25])
_TROUBLE_WHERE_IT_IS = np.array([0.95, 0.85, 0.4, 0.05, 0.01])
_TROUBLE_ELSEWHERE = _TROUBLE_WHERE_IT_IS / 8
_MENTION_RATE = np.array([2.0, 1.7, 0.9, 0.9, 1.2])  # by the stars of the topic's criterion
_VERDICT_TONES = np.array([0, 0, 1, 2, 2])


@dataclass(frozen=True)
class Comments:
    """The comments, with the truth that they were written from."""

    texts: list[str]  # a row a rating
    mentions: pd.DataFrame  # whether each row raises each topic and trouble
    troubled: dict[str, list[str]]  # the hotels that have each trouble


def write_comments(ratings: Ratings, seed: int) -> Comments:
    """Write a comment for each of the demo's ratings."""
    random = np.random.default_rng([seed, 2])
    stays = ratings.to_frame(times=True)
    size = len(stays)
    stars = stays["overall"].to_numpy(int) - 1
    writes = random.random(size) > _BLANK[stars]
    gives_reasons = writes & (random.random(size) > _VERDICT_ONLY[stars])

    sentences = {}
    for name, topic in TOPICS.items():
        criterion_stars = stays[topic.criterion].to_numpy(int) - 1
        is_raised = gives_reasons & (random.random(size) < topic.share * _MENTION_RATE[criterion_stars])
        is_pleased = criterion_stars + random.normal(0, 0.4, size) > 2.2
        sentence = np.where(is_pleased, _draw(random, topic.praise, size), _draw(random, topic.blame, size))
        sentences[name] = np.where(is_raised, sentence, "")

    hotels = {name: set(random.permutation(ratings.item_ids)[:_TROUBLED_HOTELS]) for name in TROUBLES}
    hotels["building work"].add(_SHOWN_FIRST)
    growth = {"building work": 0.15 + 1.35 * stays["time"].rank(pct=True).to_numpy()}
    for name, lines in TROUBLES.items():
        chance = np.where(stays["item"].isin(hotels[name]), _TROUBLE_WHERE_IT_IS[stars], _TROUBLE_ELSEWHERE[stars])
        is_raised = gives_reasons & (random.random(size) < chance * growth.get(name, 1))
        sentences[name] = np.where(is_raised, _draw(random, lines, size), "")

    reasons = np.column_stack(list(sentences.values()))
    mentions = pd.DataFrame(reasons != "", columns=list(sentences))
    verdicts = np.choose(_VERDICT_TONES[stars], [_draw(random, lines, size) for lines in VERDICTS])
    skips_verdict = mentions.any(axis=1).to_numpy() & (random.random(size) < 0.5)
    verdicts[~writes | skips_verdict] = ""
    verdict_is_first = random.random(size) < 0.5
    parts = [
        np.where(verdict_is_first, verdicts, ""),
        random.permuted(reasons, axis=1),
        np.where(verdict_is_first, "", verdicts),
    ]
    texts = [" ".join(filter(None, row)) for row in np.column_stack(parts).tolist()]
    return Comments(texts, mentions, {name: sorted(ids) for name, ids in hotels.items()})


def _draw(random: np.random.Generator, lines: str, size: int) -> np.ndarray:
    """Draw sentences. Each line is as likely as the next, however many wordings it has."""
    wordings = [_wordings(line.strip()) for line in lines.strip().splitlines()]
    counts = np.array([len(of_line) for of_line in wordings])
    chances = np.repeat(1 / counts / len(wordings), counts)
    return random.choice(np.array(list(itertools.chain(*wordings)), object), size, p=chances)


def _wordings(line: str) -> list[str]:
    """Spell out every choice of a line's alternatives.

    >>> _wordings("{Good|Bad} tea{|!}")
    ['Good tea', 'Good tea!', 'Bad tea', 'Bad tea!']
    """
    alternatives = [part.split("|") for part in re.split("[{}]", line)]
    return ["".join(parts) for parts in itertools.product(*alternatives)]
