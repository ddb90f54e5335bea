"""The `bayes` learner: online logistic regression with a Gaussian belief, a mean and a variance, about each weight."""

import math

import numpy as np

from mccf.compiled import inner, kernel, prefetch
from mccf.online.events import Events, grow_to_fit
from mccf.online.learner import BuiltInLearner

# The terms of the logit, with prior variances that benchmarks/tune_bayes.py chose.
TERMS = {
    "everyone": 0.7,
    "user": 0.3,
    "user's form": 0.2,
    "item": 0.84,
    "item, by the user's ability": 0.4,
    "item, early in a history": 0.075,
    "skill": 0.1,
    "user and skill": 0.025,
    "position in the history": 0.025,
    "earlier attempts, and how long ago": 5.6,
    "last outcomes, and whether the topic is the same": 0.01,
    "user's ability, by position": 0.025,
}
_FORM_MEMORY = 0.9
_USER_DRIFT = 0.001
_EARLY = 8  # events that count as early in a history
_PAIRS = 2**22  # cells for user-skill pairs and for attempts; when they fill up, the newest pair wins
_COUNTS = np.arange(2048)
_BUCKETS = np.minimum(_COUNTS, np.floor(2 * np.log2(_COUNTS + 1))).astype(np.int8)
_AHEAD = 6  # events whose cells are on their way from memory
_N_TERMS = len(TERMS)
_PAIR_TERM = list(TERMS).index("user and skill")

# The layout below is that of saved states, so a change to it needs a new format version.
# `beliefs` has a row a cell: first the few that all users share, then the user-skill pairs, then a block for each code.
_EVERYONE_AT = 0
_POSITION_AT = 1
_ATTEMPTS_AT = 64
_RECENT_AT = 128
_ABILITY_BY_POSITION_AT = 256
_PAIRS_AT = 512
_CODES_AT = _PAIRS_AT + _PAIRS
# One block serves the user, the item and the skill that have its code.
_BLOCK = 6
_ABILITY, _FORM, _ITEM, _ITEM_BY_ABILITY, _ITEM_EARLY, _SKILL = range(_BLOCK)
# A belief is its mean, and the share of its prior variance that is gone. Both start at 0.
_BELIEF_WIDTH = 2
_MEAN, _CERTAINTY = range(_BELIEF_WIDTH)
# `histories` has a row a user. Its codes are stored plus one, so that 0 means none.
_HISTORY_WIDTH = 4
_LENGTH, _OUTCOMES, _LAST_SKILL, _LAST_ITEM = range(_HISTORY_WIDTH)
_OUTCOMES_MASK = 0xFF  # a bit an outcome, with the latest lowest
# `pairs` has a row for the tags of those who hold the user-skill cells, and one for attempts.
_SKILL_TAGS, _ATTEMPTS = range(2)
# An attempt's bits, from the top: its tag (14), its position in the history (16), its outcome, whether it was a repeat.
_TAG_SHIFT = 18
_POSITION_SHIFT = 2
_POSITION_MASK = 0xFFFF
_OUTCOME_SHIFT = 1
_KIND_MASK = 0b11  # the outcome and the repeat together
_TAGS = 2**14 - 1  # 0 marks an empty cell
# How the shared cells for attempts and for recent outcomes are divided.
_LONGEST_GAP = 200
_GAP_BUCKETS = 8
_RECENT_OUTCOMES = 3
_TOO_FEW_OUTCOMES = 2**_RECENT_OUTCOMES  # the cell after those for each pattern of outcomes
_CELLS_PER_TOPIC = 16


class Bayes(BuiltInLearner):
    """p = sigmoid(s / sqrt(1 + pi v / 8)), where s and v sum the means and variances of the event's terms.

    After an outcome, each term moves in proportion to its variance, which then shrinks: assumed-density
    filtering, as in TrueSkill (Herbrich, Minka and Graepel, 2006) and Glicko (Glickman, 1999).
    """

    def __init__(self) -> None:
        self.state = {
            "beliefs": np.zeros((_CODES_AT, _BELIEF_WIDTH), np.float32),
            "pairs": np.zeros((2, _PAIRS), np.uint32),
            "histories": np.zeros((0, _HISTORY_WIDTH), np.int32),
        }

    def replay(self, events: Events, outcomes: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Predict each group of events, then learn from it."""
        state = self.state
        codes = events.users, events.items, events.skills
        n_users, n_items, n_skills = (int(column.max(initial=0)) + 1 for column in codes)
        state["beliefs"] = grow_to_fit(state["beliefs"], _CODES_AT + _BLOCK * max(n_users, n_items, n_skills))
        state["histories"] = grow_to_fit(state["histories"], n_users)
        priors = np.array([*TERMS.values()])
        predictions = np.empty(len(events))
        memory = state["beliefs"], state["pairs"], state["histories"]
        _replay(*memory, priors, 1 / priors, np.empty(_N_TERMS), *codes, outcomes, ends, predictions)
        return predictions


@inner
def _hash_pair(user: int, other: int) -> tuple[int, int]:
    """Hash a pair to a cell, near the user's others so that they share a cache, and to a 14-bit tag to know it by."""
    home = (user * 2654435761 >> 7) & 0xFFFFFFF
    mixed = ((other + 1) * 1597334677 + user * 97531) & 0xFFFFFFFF
    cell = (home + (mixed >> 20)) & (_PAIRS - 1)
    tag = 1 + ((mixed ^ home) & 0xFFFFF) % _TAGS
    return cell, tag


@inner
def _bucket(count: int) -> int:
    """Put a count into a bucket. Buckets widen logarithmically, with two for each doubling."""
    return _BUCKETS[min(count, len(_BUCKETS) - 1)]


@inner
def _prefetch_event(
    beliefs: np.ndarray, pairs: np.ndarray, histories: np.ndarray, user: int, item: int, skill: int
) -> None:
    prefetch(beliefs, _BELIEF_WIDTH * (_CODES_AT + _BLOCK * user + _ABILITY))
    prefetch(beliefs, _BELIEF_WIDTH * (_CODES_AT + _BLOCK * item + _ITEM_BY_ABILITY))
    prefetch(histories, _HISTORY_WIDTH * user)
    prefetch(pairs, _ATTEMPTS * _PAIRS + _hash_pair(user, item)[0])
    if skill >= 0:
        prefetch(beliefs, _BELIEF_WIDTH * (_PAIRS_AT + _hash_pair(user, skill)[0]))
        prefetch(pairs, _SKILL_TAGS * _PAIRS + _hash_pair(user, skill)[0])


@kernel
def _replay(
    beliefs: np.ndarray,
    pairs: np.ndarray,
    histories: np.ndarray,
    priors: np.ndarray,
    precisions: np.ndarray,
    gains: np.ndarray,
    users: np.ndarray,
    items: np.ndarray,
    skills: np.ndarray,
    outcomes: np.ndarray,
    ends: np.ndarray,
    predictions: np.ndarray,
) -> None:
    start = 0
    for group in range(len(ends) + 1):
        # A first pass over the group predicts, and a second learns. For a single event, the second does both.
        is_revealed = group < len(ends)
        end = ends[group] if is_revealed else len(users)
        is_single = end - start == 1 and is_revealed
        for learning in range(is_single, 2 if is_revealed else 1):
            for row in range(start, end):
                upcoming = min(row + _AHEAD, len(users) - 1)
                _prefetch_event(
                    beliefs,
                    pairs,
                    histories,
                    np.int64(users[upcoming]),
                    np.int64(items[upcoming]),
                    np.int64(skills[upcoming]),
                )
                user = np.int64(users[row])
                item = np.int64(items[row])
                skill = np.int64(skills[row])
                n_earlier = np.int64(histories[user, _LENGTH])
                recent = np.int64(histories[user, _OUTCOMES])

                # Has the user was_tried this item before, and if so how did that go, and how long ago?
                attempt_cell, attempt_tag = _hash_pair(user, item)
                attempt = np.int64(pairs[_ATTEMPTS, attempt_cell])
                was_tried = attempt >> _TAG_SHIFT == attempt_tag
                attempt_state = 0
                if was_tried:
                    gap = (n_earlier - (attempt >> _POSITION_SHIFT)) & _POSITION_MASK
                    gap_bucket = _bucket(min(int(gap), _LONGEST_GAP)) // 2
                    attempt_state = 1 + (attempt & _KIND_MASK) * _GAP_BUCKETS + gap_bucket

                # The cell for this user and skill may hold another pair, which is then replaced.
                skill_cell, skill_tag = _hash_pair(user, skill)
                has_skill = skill >= 0
                knows_skill = has_skill and pairs[_SKILL_TAGS, skill_cell] == skill_tag
                if learning and has_skill and not knows_skill:
                    pairs[_SKILL_TAGS, skill_cell] = skill_tag
                    knows_skill = True
                    beliefs[_PAIRS_AT + skill_cell, _MEAN] = 0
                    beliefs[_PAIRS_AT + skill_cell, _CERTAINTY] = 0

                same_skill = has_skill and skill + 1 == histories[user, _LAST_SKILL]
                # Codes follow first appearance, so the next code is usually the next question of one exercise.
                next_item = item > 0 and item == histories[user, _LAST_ITEM]
                topic = same_skill + 2 * next_item
                pattern = recent & (_TOO_FEW_OUTCOMES - 1) if n_earlier >= _RECENT_OUTCOMES else _TOO_FEW_OUTCOMES

                user_block = _CODES_AT + _BLOCK * user
                item_block = _CODES_AT + _BLOCK * item
                ability = np.float64(beliefs[user_block + _ABILITY, _MEAN])
                # Each term's cell and its weight in this event, in the order of TERMS.
                # A term that doesn't apply has weight 0 and any valid cell, which spares the loops a branch.
                terms = (
                    (_EVERYONE_AT, 1.0),
                    (user_block + _ABILITY, 1.0),
                    (user_block + _FORM, 1.0),
                    (item_block + _ITEM, 1.0),
                    (item_block + _ITEM_BY_ABILITY, ability),
                    (item_block + _ITEM_EARLY, 1.0 * (n_earlier < _EARLY)),
                    (_CODES_AT + _BLOCK * skill * has_skill + _SKILL, 1.0 * has_skill),
                    (_PAIRS_AT + skill_cell * has_skill, 1.0 * knows_skill),
                    (_POSITION_AT + _bucket(n_earlier), 1.0),
                    (_ATTEMPTS_AT + attempt_state, 1.0),
                    (_RECENT_AT + _CELLS_PER_TOPIC * topic + pattern, 1.0),
                    (_ABILITY_BY_POSITION_AT + _bucket(n_earlier), ability),
                )
                mean = 0.0
                variance = priors[_PAIR_TERM] if has_skill and not knows_skill else 0.0
                for term in range(_N_TERMS):
                    cell = np.uint64(terms[term][0])
                    value = terms[term][1]
                    gains[term] = value * priors[term] * (1 - beliefs[cell, _CERTAINTY])
                    mean += value * beliefs[cell, _MEAN]
                    variance += value * gains[term]
                softening = 1 / math.sqrt(1 + math.pi / 8 * variance)
                probability = 1 / (1 + math.exp(-mean * softening))
                if is_single or not learning:
                    predictions[row] = probability
                if not learning:
                    continue

                outcome = np.int64(outcomes[row])
                information = probability * (1 - probability)
                damping = 1 / (1 + variance * information)
                move = (outcome - probability) * damping
                shrink = information * damping
                for term in range(_N_TERMS):
                    if terms[term][1]:
                        cell = np.uint64(terms[term][0])
                        beliefs[cell, _MEAN] += gains[term] * move
                        beliefs[cell, _CERTAINTY] += gains[term] ** 2 * precisions[term] * shrink
                # People change: form fades back to its prior, and ability grows a little less certain.
                beliefs[user_block + _FORM, _MEAN] *= _FORM_MEMORY
                beliefs[user_block + _FORM, _CERTAINTY] *= _FORM_MEMORY**2
                beliefs[user_block + _ABILITY, _CERTAINTY] *= 1 - _USER_DRIFT
                position = (n_earlier & _POSITION_MASK) << _POSITION_SHIFT
                pairs[_ATTEMPTS, attempt_cell] = (
                    attempt_tag << _TAG_SHIFT | position | outcome << _OUTCOME_SHIFT | was_tried
                )
                histories[user, _LENGTH] = n_earlier + 1
                histories[user, _OUTCOMES] = (recent << 1 | outcome) & _OUTCOMES_MASK
                histories[user, _LAST_SKILL] = skill + 1
                histories[user, _LAST_ITEM] = item + 1
        start = end
