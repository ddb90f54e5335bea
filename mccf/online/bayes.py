"""A belief, with a mean and a variance, about each thing that bears on an event."""

import math

import numpy as np

from mccf.compiled import inner, kernel, prefetch
from mccf.online.events import Events, grown
from mccf.online.learner import BuiltIn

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
_EARLY = 8
_PAIRS = 2**22  # cells for user-skill pairs and for attempts; when they fill up, the newest pair wins
_SHARED = 512
_OWN = 6  # cells for the few shared beliefs, and for each code
_LEVELS = np.minimum(np.arange(2048), np.floor(2 * np.log2(np.arange(2048) + 1))).astype(np.int8)  # two a doubling
_AHEAD = 6  # events whose cells are on their way from memory
_N_TERMS = len(TERMS)


class Bayes(BuiltIn):
    """p = sigmoid(s / sqrt(1 + pi v / 8)), where s and v sum the means and variances of the event's terms.

    After an outcome, each term moves in proportion to its variance, which then shrinks: assumed-density
    filtering, as in TrueSkill (Herbrich, Minka and Graepel, 2006) and Glicko (Glickman, 1999).
    """

    def __init__(self) -> None:
        self.state = {
            # A belief is its mean, and the share of its prior variance that is gone. Both start at 0.
            "beliefs": np.zeros((_SHARED + _PAIRS, 2), np.float32),
            "pairs": np.zeros((2, _PAIRS), np.uint32),  # who holds each user-skill cell, and each attempt
            "histories": np.zeros((0, 4), np.int32),  # events, last outcomes, last skill, last item
        }

    def replay(self, events: Events, outcomes: np.ndarray, ends: np.ndarray) -> np.ndarray:
        state = self.state
        users = int(events.users.max(initial=0)) + 1
        largest = max(users, int(events.items.max(initial=0)) + 1, int(events.skills.max(initial=0)) + 1)
        state["beliefs"] = grown(state["beliefs"], _SHARED + _PAIRS + _OWN * largest)
        state["histories"] = grown(state["histories"], users)
        priors = np.array([*TERMS.values()])
        predictions = np.empty(len(events))
        memory = state["beliefs"], state["pairs"], state["histories"]
        codes = events.users, events.items, events.skills
        _replay(*memory, priors, 1 / priors, np.empty(_N_TERMS), *codes, outcomes, ends, predictions)
        return predictions


@inner
def _pair(user: int, other: int) -> tuple[int, int]:
    """A cell for the pair, near the user's other cells so that they share a cache, and a 14-bit tag to know it by."""
    home = (user * 2654435761 >> 7) & 0xFFFFFFF
    mixed = ((other + 1) * 1597334677 + user * 97531) & 0xFFFFFFFF
    return (home + (mixed >> 20)) & (_PAIRS - 1), 1 + ((mixed ^ home) & 0xFFFFF) % 16383


@inner
def _level(count: int) -> int:
    return _LEVELS[min(count, len(_LEVELS) - 1)]


@inner
def _fetch(beliefs: np.ndarray, pairs: np.ndarray, histories: np.ndarray, user: int, item: int, skill: int) -> None:
    own = _SHARED + _PAIRS
    prefetch(beliefs, 2 * (own + _OWN * user))
    prefetch(beliefs, 2 * (own + _OWN * item + 3))
    prefetch(histories, 4 * user)
    prefetch(pairs, _PAIRS + _pair(user, item)[0])
    if skill >= 0:
        prefetch(beliefs, 2 * (_SHARED + _pair(user, skill)[0]))
        prefetch(pairs, _pair(user, skill)[0])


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
    own = _SHARED + _PAIRS
    start = 0
    for group in range(len(ends) + 1):
        end = ends[group] if group < len(ends) else len(users)
        alone = end - start == 1 and group < len(ends)  # then one pass both predicts and learns
        for learning in range(alone, 2 if group < len(ends) else 1):
            for row in range(start, end):
                coming = min(row + _AHEAD, len(users) - 1)
                _fetch(
                    beliefs,
                    pairs,
                    histories,
                    np.int64(users[coming]),
                    np.int64(items[coming]),
                    np.int64(skills[coming]),
                )
                user = np.int64(users[row])
                item = np.int64(items[row])
                skill = np.int64(skills[row])
                seen = np.int64(histories[user, 0])
                recent = np.int64(histories[user, 1])
                skill_cell, skill_tag = _pair(user, skill)
                attempt_cell, attempt_tag = _pair(user, item)
                attempt = np.int64(pairs[1, attempt_cell])  # tag, position, last outcome, whether it was a repeat
                tried = attempt >> 18 == attempt_tag
                ago = (seen - (attempt >> 2)) & 0xFFFF
                attempts = 1 + (attempt & 3) * 8 + _level(min(int(ago), 200)) // 2 if tried else 0
                knows_skill = skill >= 0 and pairs[0, skill_cell] == skill_tag
                if learning and skill >= 0 and not knows_skill:
                    pairs[0, skill_cell] = skill_tag
                    knows_skill = True
                    beliefs[_SHARED + skill_cell, 0] = beliefs[_SHARED + skill_cell, 1] = 0
                # Codes follow first appearance, so the next code is usually the next question of one exercise.
                same_topic = (skill >= 0 and skill + 1 == histories[user, 2]) + 2 * (item == histories[user, 3] > 0)

                of_user = own + _OWN * user
                of_item = own + _OWN * item
                ability = np.float64(beliefs[of_user, 0])
                terms = (  # each one's cell and its weight in this event, in the order of TERMS
                    (0, 1.0),
                    (of_user, 1.0),
                    (of_user + 1, 1.0),
                    (of_item + 2, 1.0),
                    (of_item + 3, ability),
                    (of_item + 4, 1.0 * (seen < _EARLY)),
                    (own + _OWN * skill * (skill >= 0) + 5, 1.0 * (skill >= 0)),
                    (_SHARED + skill_cell * (skill >= 0), 1.0 * knows_skill),
                    (1 + _level(seen), 1.0),
                    (64 + attempts, 1.0),
                    (128 + 16 * same_topic + (recent & 7 if seen > 2 else 8), 1.0),
                    (256 + _level(seen), ability),
                )
                mean = 0.0
                variance = priors[7] if skill >= 0 and not knows_skill else 0.0
                for term in range(_N_TERMS):
                    cell = np.uint64(terms[term][0])
                    value = terms[term][1]
                    gains[term] = value * priors[term] * (1 - beliefs[cell, 1])
                    mean += value * beliefs[cell, 0]
                    variance += value * gains[term]
                softening = 1 / math.sqrt(1 + math.pi / 8 * variance)
                chance = 1 / (1 + math.exp(-mean * softening))
                if alone or not learning:
                    predictions[row] = chance
                if not learning:
                    continue

                outcome = np.int64(outcomes[row])
                information = chance * (1 - chance)
                damping = 1 / (1 + variance * information)
                move = (outcome - chance) * damping
                shrink = information * damping
                for term in range(_N_TERMS):
                    if terms[term][1]:
                        cell = np.uint64(terms[term][0])
                        beliefs[cell, 0] += gains[term] * move
                        beliefs[cell, 1] += gains[term] ** 2 * precisions[term] * shrink
                # People change: form fades back to its prior, and ability grows a little less certain.
                beliefs[of_user + 1, 0] *= _FORM_MEMORY
                beliefs[of_user + 1, 1] *= _FORM_MEMORY**2
                beliefs[of_user, 1] *= 1 - _USER_DRIFT
                pairs[1, attempt_cell] = attempt_tag << 18 | (seen & 0xFFFF) << 2 | outcome << 1 | tried
                histories[user, 0] = seen + 1
                histories[user, 1] = (recent << 1 | outcome) & 0xFF
                histories[user, 2] = skill + 1
                histories[user, 3] = item + 1
        start = end
