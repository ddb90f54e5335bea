"""The usual English worded scales, such as "Very dissatisfied" to "Very satisfied"."""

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
_FORCED_CHOICE_ANSWERS = 100  # with so many answers and none in the middle, no middle was offered


@dataclass(frozen=True)
class _Ladder:
    """Answers from worst to best, and the selections of them that surveys offer, the commonest first."""

    rungs: list[str]
    usual: list[tuple[int, ...]]

    def rung_of(self, answer: str) -> int | None:
        return next((place for place, rung in enumerate(self.rungs) if re.fullmatch(rung, answer)), None)

    def scale(self, used: set[int], answers: int) -> list[int]:
        return next((list(offered) for offered in self.usual if used <= set(offered)), sorted(used))


@dataclass(frozen=True)
class _Bipolar:
    negative: str
    positive: str

    def rung_of(self, answer: str) -> int | None:
        for sign, pole in ((-1, self.negative), (1, self.positive)):
            for strength, adverbs in enumerate(_STRENGTHS, 1):
                if re.fullmatch(f"({adverbs}) ?({pole})|({pole}) ({adverbs})", answer):
                    return sign * strength
        return 0 if _NEUTRAL.fullmatch(answer) else None

    def scale(self, used: set[int], answers: int) -> list[int]:
        middle = {0} if 0 in used or answers < _FORCED_CHOICE_ANSWERS else set()
        return sorted(used | {-rung for rung in used} | middle)


_QUALITY = _Ladder(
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
_DEGREE = _Ladder(
    [
        *(r"not at all( \w+)?|not \w+ at all", r"not (so|very|too) \w+", r"slightly( \w+)?", r"somewhat( \w+)?"),
        *(r"moderately( \w+)?", r"very( \w+)?", r"(extremely|completely)( \w+)?"),
    ],
    [(0, 2, 4, 5, 6), (0, 1, 3, 5, 6), (0, 2, 3, 5, 6)],
)
_FREQUENCY = _Ladder(
    ["never", "rarely|seldom", "sometimes|occasionally", "often|frequently", "usually|most of the time", "always"],
    [(0, 1, 2, 3, 5), (0, 2, 4, 5), (0, 1, 2, 4, 5)],
)
_FAMILIES: list[_Bipolar | _Ladder] = [*(_Bipolar(*poles) for poles in _OPPOSITES), _QUALITY, _DEGREE, _FREQUENCY]


@dataclass(frozen=True)
class WordedScale:
    levels: dict[str, int]  # by answer in lower case, from 1
    size: int

    @classmethod
    def in_order(cls, answers: Iterable[str]) -> "WordedScale":
        levels = {answer.lower(): level for level, answer in enumerate(answers, 1)}
        return cls(levels, len(levels))


def find_worded_scales(columns: list[dict[str, int]]) -> list[WordedScale | None]:
    """For each column, given as its answers' counts, its scale. Columns that are worded alike share one.

    >>> find_worded_scales([{"agree": 4, "strongly agree": 2}, {"disagree": 1}, {"red": 3}])[1:]
    [WordedScale(levels={'agree': 4, 'strongly agree': 5, 'disagree': 2}, size=5), None]
    """
    found: list[WordedScale | None] = [None] * len(columns)
    for family in _FAMILIES:
        rungs = {index: _rungs(counts, family.rung_of) for index, counts in enumerate(columns) if found[index] is None}
        members = {index: own for index, own in rungs.items() if own}
        used = {answer: rung for own in members.values() for answer, rung in own.items()}
        if len(set(used.values())) < 2:
            continue
        scale = family.scale(set(used.values()), sum(sum(columns[index].values()) for index in members))
        for index in members:
            found[index] = WordedScale({answer: scale.index(rung) + 1 for answer, rung in used.items()}, len(scale))
    return found


def _rungs(counts: dict[str, int], rung_of: Callable[[str], int | None]) -> dict[str, int]:
    """Nothing, unless nearly all the answers have one. The few others are typos, which the reader asks about."""
    rungs = {answer: rung_of(" ".join(re.findall(r"\w+", answer.replace("_", " ")))) for answer in counts}
    placed = {answer: rung for answer, rung in rungs.items() if rung is not None}
    return placed if sum(counts[answer] for answer in placed) >= 0.97 * sum(counts.values()) else {}
