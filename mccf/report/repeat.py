"""The command that repeats an experiment."""

import shlex

from mccf.evaluation.view import View
from mccf.report.results import Results
from mccf.settings import as_typed


def repeat_command(results: Results, view: View) -> str:
    """Rows from your own model objects or from DataFrames of predictions are not in it."""
    if results.command:
        return results.command
    experiment = results.experiment
    ours = [c for c in experiment.contenders if c.is_ours and c.name not in experiment.refusals]
    aliases = {c.name: c.name.translate(str.maketrans(",=", "--")) for c in ours}
    methods = [c.name if c.name == c.model.name else f"{aliases[c.name]}={c.model.name}" for c in ours]
    words = ["mccf", "compare", *(results.ratings.about.arguments or ["DATA"]), "--methods", ",".join(methods)]
    for contender in ours:
        for name, value in contender.model.settings.changed().items():
            words += ["--set", f"{aliases[contender.name]}.{name}={as_typed(value)}"]
    for name, file in results.files.items():
        words += ["--predictions", f"{name.replace('=', '-')}={file}"]
    split = experiment.split
    options = {} if split.kind == "given" else {"split": split.kind, "folds": split.folds}
    options |= {"seed": split.seed, "repeats": experiment.repeats, "k": view.k, "threshold": f"{view.threshold:.15g}"}
    for name, value in (options | {"protocol": view.protocol, "min-items": view.min_items}).items():
        words += [f"--{name}", str(value)]
    return shlex.join(words + ["--top-n"] * experiment.top_n)
