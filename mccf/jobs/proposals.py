"""Propose the settings that a search tries, with Optuna's TPE sampler.

A tuned job's stamp covers this file. It stands apart from `search.py`, so that the stamp need not cover the store.
"""

from collections.abc import Generator
from typing import Any

import numpy as np

_FIRST_ROUND = 8  # the defaults, and settings drawn at random
_LATER_ROUND = 2
_LOG_SCALE_FROM = 10  # the ratio of a range's ends

Round = list[dict[str, Any]]  # the settings of trials that run at once
Scores = list[float | None]


def propose(tuning: dict[str, Any], seed: int) -> Generator[Round, Scores, None]:
    """Yield rounds of settings, and take each round's scores. The defaults come first, and an empty round last."""
    import optuna  # slow to load

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    space = tuning["space"]
    distributions = {name: _distribution(search) for name, search in space.items()}
    # The last two are spelled out because Optuna's defaults for them have changed between releases.
    sampler = optuna.samplers.TPESampler(
        seed=seed, n_startup_trials=_FIRST_ROUND - 1, multivariate=True, constant_liar=True
    )
    lower_is_better = tuning["lower_is_better"]
    study = optuna.create_study(sampler=sampler, direction="minimize" if lower_is_better else "maximize")
    worst = np.inf if lower_is_better else -np.inf

    defaults: Round = [{}]
    trials_left = tuning["trials"]
    while trials_left:
        size = min(trials_left, _FIRST_ROUND if defaults else _LATER_ROUND)
        asked = [study.ask(distributions) for _ in range(size - len(defaults))]
        proposals = [_settings(space, trial.params) for trial in asked]
        scores = yield [*defaults, *proposals]
        for trial, score in zip(asked, scores[len(defaults) :], strict=True):
            study.tell(trial, worst if score is None else score)
        defaults = []
        trials_left -= size
    yield []


def _distribution(search: dict[str, Any]) -> Any:
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    if "choices" in search:
        return CategoricalDistribution(range(len(search["choices"])))  # Optuna takes no tuple of layers as a choice
    low = search["low"]
    high = search["high"]
    distribution = IntDistribution if isinstance(low, int) else FloatDistribution
    return distribution(low, high, log=0 < _LOG_SCALE_FROM * low <= high)


def _settings(space: dict[str, Any], parameters: dict[str, Any]) -> dict[str, Any]:
    return {name: _value(space[name], proposed) for name, proposed in parameters.items()}


def _value(search: dict[str, Any], proposed: Any) -> Any:
    """Return a setting's value. Three digits tell settings apart, and can be printed in a paper as they were used."""
    if "choices" in search:
        return search["choices"][proposed]
    if isinstance(proposed, int):
        return proposed
    rounded = float(f"{proposed:.3g}")
    return min(max(rounded, search["low"]), search["high"])
