"""Recognise the usual English worded scales, such as "Very dissatisfied" to "Very satisfied"."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

NO_OPINION = [
    *("don't know", "don’t know", "dont know", "do not know", "i don't know", "not applicable", "does not apply"),
    *("no opinion", "no answer", "not rated", "unrated", "did not use", "didn't use", "not used", "prefer not to say"),
]
_NEUTRAL = re.compile(r"neutral|neither( .+)?|undecided|indifferent|not sure|unsure")
_OPPOSITES = [
    ("neutral or dissatisfied|dissatisfied|unsatisfied|not satisfied", "satisfied"),
    ("disagree", "agree"),
    ("unlikely|not likely", "likely"),
    ("unhappy", "happy"),
    ("difficult|hard", "easy"),
    ("negative", "positive"),
    ("uncomfortable", "comfortable"),
    ("unhelpful", "helpful"),
    ("unfriendly", "friendly"),
    ("dirty|unclean", "clean"),
]
_STRENGTHS = ["slightly", "somewhat|partly|partially|tend to", "moderately|fairly|mostly|quite|rather", ""]
_STRENGTHS += ["very|strongly|highly", "extremely|completely|totally|entirely"]
_LEAST_SHARE_RECOGNISED = 0.97
_FORCED_CHOICE_ANSWERS = 100  # with so many answers and none in the middle, no middle was offered


@dataclass(frozen=True)
class _Unipolar:
    """A family of scales: patterns for answers from worst to best, and the usual selections, the commonest first."""

    patterns: list[str]
    usual: list[tuple[int, ...]]

    def position_of(self, answer: str) -> int | None:
        """Return an answer's position in the family, or None if it is no part of it."""
        for position, pattern in enumerate(self.patterns):
            if re.fullmatch(pattern, answer):
                return position
        return None

    def offered_positions(self, used: set[int], n_answers: int) -> list[int]:
        """Return the positions that the survey offered: the first usual selection that holds all the used ones."""
        for offered in self.usual:
            if used <= set(offered):
                return list(offered)
        return sorted(used)


@dataclass(frozen=True)
class _Bipolar:
    """A family of scales between two opposites, with adverbs for their strength and perhaps a neutral middle."""

    negative: str
    positive: str

    def position_of(self, answer: str) -> int | None:
        """Return an answer's signed strength, or None if it is no part of the family."""
        for sign, pole in ((-1, self.negative), (1, self.positive)):
            for strength, adverbs in enumerate(_STRENGTHS, 1):
                if re.fullmatch(f"({adverbs}) ?({pole})|({pole}) ({adverbs})", answer):
                    return sign * strength
        return 0 if _NEUTRAL.fullmatch(answer) else None

    def offered_positions(self, used: set[int], n_answers: int) -> list[int]:
        """Return the strengths that the survey offered: the used ones, their opposites, and any middle."""
        middle = {0} if 0 in used or n_answers < _FORCED_CHOICE_ANSWERS else set()
        return sorted(used | {-strength for strength in used} | middle)


_QUALITY = _Unipolar(
    [
        *("terrible|awful|very poor|very bad|unacceptable", "poor|bad", "below average", "fair"),
        *("average|ok|okay|satisfactory|acceptable|adequate|neutral|neither .+", "above average", "good", "very good"),
        *("great", "excellent", "outstanding|exceptional"),
    ],
    [
        *((1, 3, 6, 9), (1, 3, 6, 7, 9), (0, 1, 4, 6, 9), (0, 1, 3, 6, 9), (0, 1, 4, 6, 7), (0, 1, 3, 6, 7)),
        *((0, 1, 4, 7, 9), (1, 4, 6, 7, 9), (1, 3, 4, 6, 9), (1, 2, 4, 5, 9), (1, 2, 4, 6, 9), (0, 1, 4, 6, 8)),
    ],
)
_DEGREE = _Unipolar(
    [
        *(r"not at all( \w+)?|not \w+ at all", r"not (so|very|too) \w+", r"slightly( \w+)?", r"somewhat( \w+)?"),
        *(r"moderately( \w+)?", r"very( \w+)?", r"(extremely|completely)( \w+)?"),
    ],
    [(0, 2, 4, 5, 6), (0, 1, 3, 5, 6), (0, 2, 3, 5, 6)],
)
_FREQUENCY = _Unipolar(
    ["never", "rarely|seldom", "sometimes|occasionally", "often|frequently", "usually|most of the time", "always"],
    [(0, 1, 2, 3, 5), (0, 2, 4, 5), (0, 1, 2, 4, 5)],
)
_FAMILIES: list[_Bipolar | _Unipolar] = [*(_Bipolar(*poles) for poles in _OPPOSITES), _QUALITY, _DEGREE, _FREQUENCY]


@dataclass(frozen=True)
class WordedScale:
    """The number that each worded answer stands for, on a scale from 1 to `size`."""

    levels: dict[str, int]  # by answer in lower case, from 1
    size: int

    @classmethod
    def in_order(cls, answers: Iterable[str]) -> "WordedScale":
        """Number answers that are given from worst to best."""
        levels = {answer.lower(): level for level, answer in enumerate(answers, 1)}
        return cls(levels, len(levels))


def find_worded_scales(columns: list[dict[str, int]]) -> list[WordedScale | None]:
    """Return the scale of each column, which is given as its answers' counts. Those worded alike share one.

    >>> find_worded_scales([{"agree": 4, "strongly agree": 2}, {"disagree": 1}, {"red": 3}])[1:]
    [WordedScale(levels={'agree': 4, 'strongly agree': 5, 'disagree': 2}, size=5), None]
    """
    scales: list[WordedScale | None] = [None] * len(columns)
    for family in _FAMILIES:
        members = []
        position_of: dict[str, int] = {}
        n_answers = 0
        for index, counts in enumerate(columns):
            positions = {} if scales[index] else _positions(counts, family.position_of)
            if positions:
                members.append(index)
                position_of |= positions
                n_answers += sum(counts.values())
        used = set(position_of.values())
        if len(used) < 2:
            continue
        offered = family.offered_positions(used, n_answers)
        levels = {answer: offered.index(position) + 1 for answer, position in position_of.items()}
        for index in members:
            scales[index] = WordedScale(dict(levels), len(offered))
    return scales


def _positions(counts: dict[str, int], position_of: Callable[[str], int | None]) -> dict[str, int]:
    """Return each answer's position, if nearly all have one. The few others are typos, which the reader asks about."""
    positions = {}
    for answer in counts:
        words = re.findall(r"\w+", answer.replace("_", " "))
        position = position_of(" ".join(words))
        if position is not None:
            positions[answer] = position
    recognised = sum(counts[answer] for answer in positions)
    return positions if recognised >= _LEAST_SHARE_RECOGNISED * sum(counts.values()) else {}
