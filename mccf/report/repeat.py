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
    named = [spec for spec in experiment.methods if spec.reference and spec.name not in experiment.refusals]
    aliases = {spec.name: spec.name.translate(str.maketrans(",=", "--")) for spec in named}
    methods = [spec.name if spec.name == spec.reference else f"{aliases[spec.name]}={spec.reference}" for spec in named]
    words = ["mccf", "compare", *(results.ratings.about.arguments or ["DATA"]), "--methods", ",".join(methods)]
    for spec in named:
        for name, value in spec.changes.items():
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
    if experiment.top_n:
        words.append("--top-n")
    return shlex.join(words)
