"""The command that repeats an experiment."""

import shlex

from mccf.evaluation.config import EvalConfig
from mccf.experiments.comparison import Comparison
from mccf.settings import as_typed


def repeat_command(results: Comparison, config: EvalConfig) -> str:
    """Rows from your own model objects or from DataFrames of predictions are not in it."""
    if results.command:
        return results.command
    experiment = results.experiment
    ours = [c for c in experiment.methods if c.is_ours and c.name not in experiment.refusals]
    aliases = {c.name: c.name.translate(str.maketrans(",=", "--")) for c in ours}
    methods = [c.name if c.name == c.model.name else f"{aliases[c.name]}={c.model.name}" for c in ours]
    words = ["mccf", "compare", *(results.ratings.about.arguments or ["DATA"]), "--methods", ",".join(methods)]
    for spec in ours:
        for name, value in spec.model.settings.changed().items():
            words += ["--set", f"{aliases[spec.name]}.{name}={as_typed(value)}"]
    for name, file in results.files.items():
        words += ["--predictions", f"{name.replace('=', '-')}={file}"]
    split = experiment.split
    options = {} if split.kind == "given" else {"split": split.kind, "folds": split.folds}
    options |= {
        "seed": split.seed,
        "repeats": experiment.repeats,
        "k": config.k,
        "threshold": f"{config.threshold:.15g}",
    }
    for name, value in (options | {"protocol": config.protocol, "min-items": config.min_items}).items():
        words += [f"--{name}", str(value)]
    return shlex.join(words + ["--top-n"] * experiment.top_n)
