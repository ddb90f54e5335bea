"""A generated 20-million-row log in the Riiid layout, through the command."""

import numpy as np
import pyarrow as pa
from pyarrow.csv import write_csv

from benchmarks.measure import command
from mccf.storage.files import cache_dir


def run(rows: int = 20_000_000) -> None:
    random = np.random.default_rng(0)
    command("replay", "ednet")
    for name, users in (
        ("by-student", np.sort(random.integers(80_000, size=rows))),
        ("mixed", random.integers(400_000, size=rows)),
    ):
        questions, path = random.integers(13_000, size=rows), cache_dir() / f"{name}.csv"
        columns = {
            "row_id": np.arange(rows),
            "timestamp": np.arange(rows) * 1_700,
            "user_id": users,
            "content_id": questions,
            "content_type_id": (random.random(rows) < 0.02).astype(np.int8),
            "task_container_id": questions % 999,
            "user_answer": questions % 4,
            "answered_correctly": (random.random(rows) < 0.4 + questions % 10 / 20).astype(np.int8),
            "prior_question_elapsed_time": questions * 3,
            "prior_question_had_explanation": questions % 2 == 0,
        }
        write_csv(pa.table(columns), path)
        command("replay", path, "--learners", "logistic,bayes")
        if name == "by-student":
            command("replay", path)
        path.unlink()
