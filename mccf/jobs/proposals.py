"""Which settings to try, from Optuna's TPE sampler through ask and tell."""

from collections.abc import Generator
from typing import Any

import numpy as np

_FIRST_ROUND = 8  # the defaults, and settings drawn at random
_LATER_ROUND = 2
_LOG_SCALE_FROM = 10


def propose(tuning: dict[str, Any], seed: int) -> Generator[list[dict[str, Any]], list[float | None], None]:
    """Yield rounds of settings, and take each round's scores. The defaults come first, and an empty round last."""
    import optuna  # slow to load

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    space = tuning["space"]
    distributions = {name: _distribution(own) for name, own in space.items()}
    # The last two are spelled out because Optuna's defaults for them have changed between releases.
    sampler = optuna.samplers.TPESampler(
        seed=seed, n_startup_trials=_FIRST_ROUND - 1, multivariate=True, constant_liar=True
    )
    study = optuna.create_study(sampler=sampler, direction="minimize" if tuning["lower_is_better"] else "maximize")
    worst = np.inf if tuning["lower_is_better"] else -np.inf

    defaults: list[dict[str, Any]] = [{}]
    left = tuning["trials"]
    while left:
        size = min(left, _FIRST_ROUND if defaults else _LATER_ROUND)
        asked = [study.ask(distributions) for _ in range(size - len(defaults))]
        proposals = [{name: _value(space[name], own) for name, own in trial.params.items()} for trial in asked]
        scores = yield [*defaults, *proposals]
        for trial, score in zip(asked, scores[len(defaults) :], strict=True):
            study.tell(trial, worst if score is None else score)
        defaults = []
        left -= size
    yield []


def _distribution(search: dict[str, Any]) -> Any:
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    if "choices" in search:
        return CategoricalDistribution(range(len(search["choices"])))  # Optuna takes no tuple of layers as a choice
    kind = IntDistribution if isinstance(search["low"], int) else FloatDistribution
    return kind(search["low"], search["high"], log=0 < _LOG_SCALE_FROM * search["low"] <= search["high"])


def _value(search: dict[str, Any], proposed: Any) -> Any:
    """Three digits are enough to tell settings apart, and can be printed in a paper as they were used."""
    if "choices" in search:
        return search["choices"][proposed]
    if isinstance(proposed, int):
        return proposed
    return min(max(float(f"{proposed:.3g}"), search["low"]), search["high"])
