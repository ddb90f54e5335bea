"""Choose the bayes learner's prior variances on the first 20% of EdNet's students, by coordinate search on log loss."""

import numpy as np
import pandas as pd

from mccf.data.datasets.catalogue import entries
from mccf.online import bayes
from mccf.online.events import Events

_COLUMNS = ("user_id", "content_id", "skill_id")


def main() -> None:
    answers = pd.read_csv(entries(events=True)["ednet"].path)
    students = answers["user_id"].unique()
    answers = answers[answers["user_id"].isin(students[: len(students) // 5])]
    codes = [pd.factorize(answers[name])[0].astype(np.int32) for name in _COLUMNS]
    events, outcomes = (Events(*codes, np.empty((len(answers), 2))), answers["answered_correctly"].to_numpy(np.int8))

    def loss() -> float:
        chances = bayes.Bayes().replay(events, outcomes, np.arange(1, len(events)))
        return float(-np.log(np.where(outcomes, chances, 1 - chances)).mean())

    best = loss()
    print(f"log loss before: {best:.5f}")
    for factor in (2, 2, 2, 1.4):
        for term in bayes.TERMS:
            for change in (factor, 1 / factor):
                before, bayes.TERMS[term] = bayes.TERMS[term], bayes.TERMS[term] * change
                if (tried := loss()) < best - 1e-5:
                    best = tried
                else:
                    bayes.TERMS[term] = before
    print(
        f"log loss after: {best:.5f}", *(f"{term}: {variance:.2g}" for term, variance in bayes.TERMS.items()), sep="\n"
    )


if __name__ == "__main__":
    main()
