"""The replay loop: strictly predict, then learn. A session can be saved and resumed on the next day's file."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from mccf.errors import MccfError, listing
from mccf.migrations.learners import upgrade_learners
from mccf.online.events import Events, Log, grown
from mccf.online.learner import NO_ENDS, BuiltIn, Learner
from mccf.online.numbering import Numbering
from mccf.online.order import check_order, group_ends, in_time_order, rates_so_far
from mccf.online.registry import MEAN_OF, as_learner, make_learner
from mccf.storage.files import PathLike, read_arrays, write_arrays

_LOOK_AHEAD = 10_000  # events held back at a block's end, since the next block may hold some that belong before them
Predictions = dict[str, np.ndarray]


class Session:
    def __init__(self, named: dict[str, Any]) -> None:
        self.shown = list(named)
        running = dict(named)
        if "mean" in named:
            # The mean reads its parts' own predictions, so that none of them runs twice.
            running = dict.fromkeys(MEAN_OF) | named
            del running["mean"]
        self.learners = {name: make_learner(name) if own is None else as_learner(own) for name, own in running.items()}
        self.numberings = {role: Numbering() for role in ("user", "item", "skill")}
        self.tallies = {role: np.zeros((0, 2), np.int64) for role in ("user", "item")}  # events, successes
        self.latest = np.zeros(0)
        self.pending = Log.empty()  # predicted, with outcomes that are not yet due

    @property
    def has_times(self) -> bool:
        """Whether any event so far had a time, which later events must then follow."""
        return bool(np.isfinite(self.latest).any() or np.isfinite(self.pending.times).any())

    def run(self, blocks: Iterable[Log], batch: int) -> Iterator[tuple[Log, Predictions]]:
        """Yield the events with their predictions, a stretch at a time."""
        waiting = self.pending
        scored = len(self.pending)
        for block, is_last in _with_last(blocks):
            waiting = waiting[:scored] + in_time_order(waiting[scored:] + block)
            ready = waiting if is_last else waiting[:-_LOOK_AHEAD]
            ends = group_ends(ready.users, ready.times, batch)
            revealed = int(ends[-1]) if len(ends) else 0
            stretch = waiting if is_last else waiting[:revealed]
            self.latest = grown(self.latest, int(waiting.users.max(initial=0)) + 1, -np.inf)
            check_order(waiting[:revealed], self.latest)
            if is_last:
                check_order(waiting[revealed:], self.latest.copy())
            if len(stretch):
                # Pending events are predicted again only to be learned from; their scores were counted then.
                predictions = self.step(stretch, ends)
                yield stretch[scored:], {name: chances[scored:] for name, chances in predictions.items()}
            waiting = waiting[revealed:]
            scored = max(scored - revealed, 0)
        self.pending = waiting

    def step(self, log: Log, ends: np.ndarray = NO_ENDS) -> Predictions:
        """Predict the events, learning from each group as it ends."""
        rates = np.empty((len(log), 2))
        for column, (role, codes) in enumerate((("user", log.users), ("item", log.items))):
            self.tallies[role] = grown(self.tallies[role], int(codes.max(initial=0)) + 1)
            rates_so_far(codes, log.outcomes, ends, self.tallies[role], rates[:, column])
        events = Events(log.users, log.items, log.skills, rates)
        predictions = {}
        for name, learner in self.learners.items():
            replay = type(learner).replay if isinstance(learner, Learner) else Learner.replay
            chances = replay(learner, events, log.outcomes, ends)
            if len(chances) and not 0 <= chances.min() <= chances.max() <= 1:
                raise MccfError(f"{name} predicted something that is not a probability.")
            predictions[name] = chances
        if "mean" in self.shown:
            predictions["mean"] = np.mean([predictions[part] for part in MEAN_OF], axis=0)
        return {name: predictions[name] for name in self.shown}

    def save(self, path: PathLike) -> None:
        """Our learners, and all that they need to go on. A user's own objects are theirs to keep."""
        ours = {name: learner for name, learner in self.learners.items() if isinstance(learner, BuiltIn)}
        groups = {"tallies": self.tallies, "pending": vars(self.pending)}
        groups |= {f"learner {name}": learner.state for name, learner in ours.items()}
        arrays = {f"{group}/{name}": array for group, own in groups.items() for name, array in own.items()}
        for role, numbering in self.numberings.items():
            arrays |= numbering.stored(role)
        arrays["latest"] = self.latest
        write_arrays(path, "learners", {"learners": list(ours)}, arrays, compress=True)

    def resume(self, path: PathLike) -> None:
        header, arrays = upgrade_learners(*read_arrays(path, "learners"))

        def group(name: str) -> dict[str, np.ndarray]:
            return {key.removeprefix(f"{name}/"): array for key, array in arrays.items() if key.startswith(f"{name}/")}

        for name, learner in self.learners.items():
            if isinstance(learner, BuiltIn):
                if name not in header["learners"]:
                    raise MccfError(f"{path} holds the state of {listing(header['learners'])}, and not of {name}.")
                learner.restore(group(f"learner {name}"))
        self.tallies = group("tallies")
        self.pending = Log(**group("pending"))
        self.latest = arrays["latest"]
        self.numberings = {role: Numbering.restore(role, arrays) for role in self.numberings}


def _with_last(blocks: Iterable[Log]) -> Iterator[tuple[Log, bool]]:
    remaining = iter(blocks)
    block = next(remaining, Log.empty())
    for following in remaining:
        yield block, False
        block = following
    yield block, True
