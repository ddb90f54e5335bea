"""The replay loop: strictly predict, then learn. A session can be saved and resumed on the next day's file."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from mccf.errors import MccfError, listing
from mccf.migrations.learners import upgrade_learners
from mccf.online.events import Events, Log, grow_to_fit
from mccf.online.learner import BuiltInLearner, Learner
from mccf.online.numbering import Numbering
from mccf.online.order import check_order, group_ends, in_time_order, rates_so_far
from mccf.online.registry import MEAN, MEAN_OF, as_learner, make_learner
from mccf.storage.files import Arrays, PathLike, read_arrays, write_arrays

_LOOK_AHEAD = 10_000  # events held back at a block's end, since the next block may hold some that belong before them
Predictions = dict[str, np.ndarray]  # by learner


class Session:
    """Some learners, with all that they have been told so far. It takes what `named_learners` returns."""

    def __init__(self, learners: dict[str, Any]) -> None:
        self.names = list(learners)  # whose predictions are reported
        running = dict(learners)
        if MEAN in learners:
            # The mean reads its parts' predictions, so that none of them runs twice.
            running = dict.fromkeys(MEAN_OF) | learners
            del running[MEAN]
        self.learners = {
            name: make_learner(name) if custom is None else as_learner(custom) for name, custom in running.items()
        }
        self.numberings = {role: Numbering() for role in ("user", "item", "skill")}
        self.tallies = {role: np.zeros((0, 2), np.int64) for role in ("user", "item")}  # events, successes
        self.latest_times = np.zeros(0)  # of each user's revealed events
        self.pending = Log.empty()  # predicted, with outcomes that are not yet due

    @property
    def has_times(self) -> bool:
        """Whether any event so far had a time, which later events must then follow."""
        return bool(np.isfinite(self.latest_times).any() or np.isfinite(self.pending.times).any())

    def run(self, blocks: Iterable[Log], batch: int) -> Iterator[tuple[Log, Predictions]]:
        """Replay the blocks, and yield the events with their predictions, a chunk at a time."""
        queue = self.pending
        n_scored = len(self.pending)  # at the front of the queue
        for block, is_last in _marking_the_last(blocks):
            queue = queue[:n_scored] + in_time_order(queue[n_scored:] + block)
            settled = queue if is_last else queue[:-_LOOK_AHEAD]
            ends = group_ends(settled.users, settled.times, batch)
            n_revealed = int(ends[-1]) if len(ends) else 0

            self.latest_times = grow_to_fit(self.latest_times, int(queue.users.max(initial=0)) + 1, -np.inf)
            check_order(queue[:n_revealed], self.latest_times)
            if is_last:
                check_order(queue[n_revealed:], self.latest_times.copy())

            chunk = queue if is_last else queue[:n_revealed]
            if len(chunk):
                # Pending events are predicted again only to be learned from; their scores were counted then.
                predictions = self.step(chunk, ends)
                yield chunk[n_scored:], {name: values[n_scored:] for name, values in predictions.items()}
            queue = queue[n_revealed:]
            n_scored = max(n_scored - n_revealed, 0)
        self.pending = queue

    def step(self, log: Log, ends: np.ndarray) -> Predictions:
        """Predict the events, and learn from each group of them as it ends."""
        events = Events(log.users, log.items, log.skills, self._success_rates(log, ends))
        predictions = {}
        for name, learner in self.learners.items():
            # A user's object need not inherit from Learner, and a `replay` of its own would then mean something else.
            replay = type(learner).replay if isinstance(learner, Learner) else Learner.replay
            probabilities = replay(learner, events, log.outcomes, ends)
            if len(probabilities) and not 0 <= probabilities.min() <= probabilities.max() <= 1:
                raise MccfError(f"{name} predicted something that is not a probability.")
            predictions[name] = probabilities
        if MEAN in self.names:
            predictions[MEAN] = np.mean([predictions[name] for name in MEAN_OF], axis=0)
        return {name: predictions[name] for name in self.names}

    def _success_rates(self, log: Log, ends: np.ndarray) -> np.ndarray:
        rates = np.empty((len(log), 2))
        for column, (role, codes) in enumerate([("user", log.users), ("item", log.items)]):
            self.tallies[role] = grow_to_fit(self.tallies[role], int(codes.max(initial=0)) + 1)
            rates_so_far(codes, log.outcomes, ends, self.tallies[role], rates[:, column])
        return rates

    def save(self, path: PathLike) -> None:
        """Write the built-in learners, and all that they need to go on. A user's own objects are theirs to keep."""
        built_in = self._built_in_learners()
        arrays = _with_prefix("tallies", self.tallies) | _with_prefix("pending", vars(self.pending))
        for name, learner in built_in.items():
            arrays |= _with_prefix(f"learner {name}", learner.state)
        for role, numbering in self.numberings.items():
            arrays |= numbering.stored(role)
        arrays["latest"] = self.latest_times
        write_arrays(path, "learners", {"learners": list(built_in)}, arrays, compress=True)

    def resume(self, path: PathLike) -> None:
        """Go on from the state that `save` wrote."""
        header, arrays = upgrade_learners(*read_arrays(path, "learners"))
        for name, learner in self._built_in_learners().items():
            if name not in header["learners"]:
                raise MccfError(f"{path} holds the state of {listing(header['learners'])}, and not of {name}.")
            learner.restore(_under_prefix(f"learner {name}", arrays))
        self.tallies = _under_prefix("tallies", arrays)
        self.pending = Log(**_under_prefix("pending", arrays))
        self.latest_times = arrays["latest"]
        self.numberings = {role: Numbering.restore(role, arrays) for role in self.numberings}

    def _built_in_learners(self) -> dict[str, BuiltInLearner]:
        return {name: learner for name, learner in self.learners.items() if isinstance(learner, BuiltInLearner)}


def _with_prefix(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def _under_prefix(prefix: str, arrays: Arrays) -> Arrays:
    start = f"{prefix}/"
    return {key.removeprefix(start): array for key, array in arrays.items() if key.startswith(start)}


def _marking_the_last(blocks: Iterable[Log]) -> Iterator[tuple[Log, bool]]:
    """Yield each block with whether it is the last. Without any, yield an empty one."""
    remaining = iter(blocks)
    block = next(remaining, Log.empty())
    for following in remaining:
        yield block, False
        block = following
    yield block, True
