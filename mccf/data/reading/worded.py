"""Recognise worded scales, such as "Very dissatisfied" to "Very satisfied". The words are in `words/answers.toml`."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache

import numpy as np

from mccf.data.reading.lexicon import load_lexicon

_LETTER_OR_NUMBER = re.compile(r"^\(?([a-gA-G]|\d\d?)[.):]\s*")  # as in "b) Good"
_GRADE = re.compile(r"([a-f])[+-]?")
_PLAIN = 4  # the strength of an answer with no adverb
_MOST_OTHER_WORDS = 2  # beside those that place an answer
_LEAST_SHARE_RECOGNISED = 0.75
_MANY_ANSWERS = 50  # with so many answers and none at some inner level, that level was not offered
_USUAL_SIZE = 5


@dataclass(frozen=True)
class Answer:
    """The signs of an answer's words."""

    text: str
    signs: frozenset[str]
    n_other_words: int

    def step(self, table: str) -> int | None:
        """Return the highest number that one of its words has in a table of the word list, such as "strength"."""
        steps = [int(sign.split()[1]) for sign in self.signs if sign.startswith(f"{table} ")]
        return max(steps, default=None)

    @property
    def strength(self) -> int:
        """How strongly it is meant, from 1 to 6."""
        if "not_at_all" in self.signs:
            return 6
        return 2 if "hardly" in self.signs else self.step("strength") or _PLAIN

    @property
    def is_negated(self) -> bool:
        return not self.signs.isdisjoint({"negation", "hardly", "not_at_all"})

    @property
    def tone(self) -> int:
        """Above 0 if it is favourable and below if not, by as much as it is meant."""
        quality = _quality_step(self)
        if quality is not None:
            return quality - 4
        if any(sign.startswith("negative ") for sign in self.signs) != self.is_negated:
            return -self.strength
        if any(sign.startswith("positive ") for sign in self.signs):
            return self.strength
        return int(self.strength > _PLAIN)  # "very" something is more often praise

    @property
    def is_a_verdict(self) -> bool:
        """Whether it says how good something is, and not how likely, how often or how much."""
        concepts = {sign.split()[-1] for sign in self.signs if sign.startswith(("positive ", "negative "))}
        return bool(concepts - {"likelihood", "sentiment"}) or self.step("quality") is not None


@lru_cache(maxsize=2**12)
def parse_answer(text: str) -> Answer:
    """Return the signs of a cell's words."""
    tokens = load_lexicon("answers").tag(_LETTER_OR_NUMBER.sub("", text))
    signs = frozenset(sign for token in tokens for sign in token.signs)
    return Answer(text, signs, sum(not token.signs for token in tokens))


def gives_no_opinion(text: str) -> bool:
    """Tell whether an answer is such as "Don't know" or "Did not attend"."""
    return "no_opinion" in parse_answer(text).signs


def yes_or_no(text: str) -> float | None:
    """Return 1 for yes and 0 for no, in any of the languages, or None for any other answer.

    >>> [yes_or_no(text) for text in ("Oui", "FALSE", "Doesn't recommend", "No parking")]
    [1.0, 0.0, 0.0, None]
    """
    answer = parse_answer(text)
    if answer.n_other_words or not answer.signs <= {"yes", "no", "negation", "filler", "amount 0"}:
        return None
    if "yes" in answer.signs:
        return float(not answer.is_negated)
    return 0.0 if "no" in answer.signs else None


@dataclass(frozen=True)
class _Opposites:
    """Scales between two opposites, with adverbs for their strength and perhaps a neutral middle."""

    concept: str

    def position_of(self, answer: Answer) -> int | None:
        """Return an answer's signed strength, or None if it is no part of these scales."""
        is_negative = f"negative {self.concept}" in answer.signs
        if not is_negative and f"positive {self.concept}" not in answer.signs:
            return 0 if "neutral" in answer.signs else None
        if "neutral" in answer.signs and not answer.text.startswith("neutral or"):
            return 0
        return -answer.strength if is_negative != answer.is_negated else answer.strength

    def offered_positions(self, used: set[int], n_answers: int) -> list[float]:
        """Return the positions that the survey offered: the used ones, as many on the other side, and any middle."""
        above = {position for position in used if position > 0}
        below = {-position for position in used if position < 0}
        has_middle = 0 in used or (n_answers < _MANY_ANSWERS and len(used) != 2 * len(above & below))
        middle = [0] if has_middle else []
        if above <= below or below <= above:
            return sorted([*(above | below), *(-strength for strength in above | below), *middle])
        # The two sides are worded differently, so the shorter one lacks its far end.
        unused_below = [-10 - number for number in range(len(above) - len(below))]
        unused_above = [10 + number for number in range(len(below) - len(above))]
        return sorted([*(used - {0}), *unused_below, *unused_above, *middle])


@dataclass(frozen=True)
class _Ladder:
    """Scales that take some of a ladder's steps. `usual` has the usual selections, the commonest first."""

    position_of: Callable[[Answer], int | None]
    usual: list[tuple[int, ...]]
    required: frozenset[str] = frozenset()  # if there are any, a column must have a word with one of these signs

    def offered_positions(self, used: set[int], n_answers: int) -> list[float]:
        """Return the positions that the survey offered: the first usual selection that fits the used ones."""
        for offered in self.usual:
            skips_a_step = any(min(used) < step < max(used) and step not in used for step in offered)
            if used <= set(offered) and not (skips_a_step and n_answers >= _MANY_ANSWERS):
                return list(offered)
        return sorted(used)


def _quality_step(answer: Answer) -> int | None:
    step = answer.step("quality")
    if "neutral" in answer.signs:
        return 4
    if step == 6 and answer.is_negated:
        step = 1
    if step == 1:
        return 1 if answer.strength == _PLAIN else 0 if answer.strength > _PLAIN else 2
    if step == 6:
        return 6 if answer.strength == _PLAIN else 7 if answer.strength > _PLAIN else 5
    return step


def _degree_step(answer: Answer) -> int | None:
    """Place an answer from "not at all" to "extremely", whatever it is about."""
    has_negative_word = any(sign.startswith("negative ") for sign in answer.signs)
    adverb = answer.step("strength")
    if "hardly" in answer.signs:
        return 1
    if adverb is None and (answer.is_negated or has_negative_word):
        return 0
    if answer.is_negated or has_negative_word:
        return 0 if answer.is_negated and adverb == 6 else None
    amount = answer.step("amount")
    if amount is not None:
        return {0: 0, 1: 2, 3: 4, 5: 6}[amount] + (adverb is not None) * (amount - 3) // 2
    if "considerably" in answer.text:
        return 5
    return None if adverb is None else {1: 2, 2: 3, 3: 4, 5: 6, 6: 7}[adverb]


def _grade_step(answer: Answer) -> int | None:
    grade = _GRADE.fullmatch(answer.text)
    return None if grade is None else "fedcba".index(grade[1])


def _maybe_step(answer: Answer) -> int | None:
    verdict = yes_or_no(answer.text)
    return 1 if "maybe" in answer.signs else None if verdict is None else 2 * int(verdict)


_DEGREES: list[tuple[int, ...]] = [(0, 2, 4, 6, 7), (0, 1, 3, 6, 7), (0, 2, 3, 6, 7)]
_QUALITIES: list[tuple[int, ...]] = [(1, 3, 6, 9), (1, 3, 6, 7, 9), (0, 1, 4, 6, 9), (0, 1, 3, 6, 9)]
_QUALITIES += [(0, 1, 4, 6, 7), (0, 1, 3, 6, 7)]
_QUALITIES += [(0, 1, 4, 7, 9), (1, 4, 6, 7, 9), (1, 3, 4, 6, 9), (1, 2, 4, 5, 9), (1, 2, 4, 6, 9), (0, 1, 4, 6, 8)]
# A column takes the family that places the most of its answers, and of those the first.
_FAMILIES: list[_Opposites | _Ladder] = [
    _Ladder(_maybe_step, [(0, 1, 2)], required=frozenset({"maybe"})),
    _Ladder(_quality_step, _QUALITIES),
    _Ladder(_degree_step, _DEGREES, required=frozenset({"not_at_all", "hardly", "strength 3"})),
    *map(_Opposites, ["satisfaction", "agreement", "merit", "likelihood", "sentiment"]),
    _Ladder(_degree_step, _DEGREES),
    _Ladder(lambda answer: answer.step("frequency"), [(0, 1, 2, 3, 5), (0, 2, 4, 5), (0, 1, 2, 4, 5)]),
    _Ladder(_grade_step, [(0, 2, 3, 4, 5), (1, 2, 3, 4, 5)]),
]


@dataclass(frozen=True)
class WordedScale:
    """The number that each worded answer stands for, on a scale from 1 to `size`."""

    levels: dict[str, int]  # by answer in lower case, from 1
    size: int
    is_learned: bool = False  # its order comes from the other ratings, and not from its words

    @classmethod
    def in_order(cls, answers: Iterable[str], is_learned: bool = False) -> "WordedScale":
        """Number answers that are given from worst to best."""
        levels = {answer.lower(): level for level, answer in enumerate(answers, 1)}
        return cls(levels, len(levels), is_learned)

    @property
    def is_a_verdict(self) -> bool:
        """Whether its answers say how good something is."""
        return 2 * sum(parse_answer(answer).is_a_verdict for answer in self.levels) >= len(self.levels)


def find_worded_scales(columns: list[Mapping[str, int]]) -> list[WordedScale | None]:
    """Return the scale of each column, which is given as its answers' counts. Those worded alike share one.

    >>> _, scale, none = find_worded_scales([{"agree": 4, "strongly agree": 2}, {"disagree": 1}, {"red": 3}])
    >>> scale.levels, scale.size, none
    ({'agree': 4, 'strongly agree': 5, 'disagree': 2}, 5, None)
    """
    scales: list[WordedScale | None] = [None] * len(columns)
    placed = [_best_family(counts) for counts in columns]
    for family in _FAMILIES:
        members = {index: positions for index, (best, positions) in enumerate(placed) if best is family}
        for group in _worded_alike(members):
            position_of = {answer: position for index in group for answer, position in members[index].items()}
            used = set(position_of.values())
            if len(used) < 2:
                continue
            n_answers = sum(sum(columns[index].values()) for index in group)
            offered = family.offered_positions(used, n_answers)
            levels = {answer: offered.index(position) + 1 for answer, position in position_of.items()}
            for index in group:
                scales[index] = WordedScale(dict(levels), len(offered))

    # A column with few of the answers may fit another family by itself, or none.
    fullest_first = sorted(filter(None, scales), key=lambda scale: (-len(scale.levels), sorted(scale.levels)))
    for index, counts in enumerate(columns):
        wider_scales = (scale for scale in fullest_first if counts and counts.keys() <= scale.levels.keys())
        if len(counts) < 3:
            scales[index] = next(wider_scales, scales[index])
    return scales


def direction_of(labels: Mapping[float, str]) -> int:
    """Return 1 if the labels of a scale's numbers get better as they rise, -1 if they get worse, or else 0.

    >>> [direction_of({1: first, 5: last}) for first, last in [("Very good", "Poor"), ("Bad", "OK"), ("Red", "Blue")]]
    [-1, 1, 0]
    """
    tones = {number: parse_answer(label.lower()).tone for number, label in labels.items()}
    middle = sum(labels) / max(len(labels), 1)
    lean = sum(tone * (number - middle) for number, tone in tones.items())
    is_clear = any(abs(tone) > 1 for tone in tones.values())
    return int(np.sign(lean)) if is_clear else 0


def _best_family(counts: Mapping[str, int]) -> tuple[_Opposites | _Ladder | None, dict[str, int]]:
    """Return the family that places the most answers, with their positions. A few others may be typos."""
    best: tuple[_Opposites | _Ladder | None, dict[str, int]] = None, {}
    most_placed = _LEAST_SHARE_RECOGNISED * sum(counts.values()) - 0.5
    answers = [answer for answer in map(parse_answer, counts) if _may_be_a_level(answer)]
    signs = {sign for answer in answers for sign in answer.signs}
    for family in _FAMILIES:
        steps = {answer.text: family.position_of(answer) for answer in answers}
        positions = {text: step for text, step in steps.items() if step is not None}
        if isinstance(family, _Ladder) and family.required and family.required.isdisjoint(signs):
            continue
        n_placed = sum(counts[text] for text in positions)
        if positions and n_placed > most_placed and not _lacks_a_level(family, positions, counts):
            best = family, positions
            most_placed = n_placed
    return best


def _lacks_a_level(family: _Opposites | _Ladder, positions: dict[str, int], counts: Mapping[str, int]) -> bool:
    """Tell whether an answer that a family can't place may be one more level, and not a typo or "no opinion"."""
    steps = set(positions.values())
    has_both_sides = isinstance(family, _Opposites) and len(steps) > 2 and min(steps) == -max(steps)
    if has_both_sides or len(steps) >= _USUAL_SIZE:
        return False
    total = sum(counts.values())
    for text, count in counts.items():
        is_rare = count <= max(0.02 * total, min(1, 0.1 * total))
        is_unplaced = text not in positions and _may_be_a_level(parse_answer(text))
        if is_unplaced and not is_rare and not get_close_matches(text, positions, cutoff=0.8):
            return True
    return False


def _may_be_a_level(answer: Answer) -> bool:
    """Tell whether a cell is one short answer, and not a list of several, a remark, or such as "too long"."""
    is_a_list = re.search("[,;|] ?\\w", answer.text) and "neutral" not in answer.signs
    return answer.n_other_words <= _MOST_OTHER_WORDS and "excess" not in answer.signs and not is_a_list


def _worded_alike(members: dict[int, dict[str, int]]) -> list[list[int]]:
    """Group columns whose positions make one scale together. A survey may have a short scale and a long one."""
    groups: list[tuple[set[int], list[int]]] = []
    positions_of = {index: set(positions.values()) for index, positions in members.items()}
    for index in sorted(members, key=lambda index: (-len(positions_of[index]), sorted(positions_of[index]))):
        for used, group in groups:
            if len(used | positions_of[index]) <= max(_USUAL_SIZE, len(used)):
                used |= positions_of[index]
                group.append(index)
                break
        else:
            groups.append((set(positions_of[index]), [index]))
    return [group for _, group in groups]
