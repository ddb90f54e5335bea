"""Write a study's folder: its tables in each format, its report, and a record of what the figures depend on."""

import hashlib
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from mccf.experiments.experiment import Experiment
from mccf.experiments.methods import MethodSpec
from mccf.experiments.outside_files import prediction_files
from mccf.experiments.study import Part, Study, StudyOutcome, problem_sentences
from mccf.report.answer import Answer, Code, Section, Sentence, Table
from mccf.report.compare.answer import report_sections, versions
from mccf.report.document import answer_html, write_document
from mccf.report.files import to_csv, to_json
from mccf.report.study import tables
from mccf.storage.files import replacing, writing
from mccf.storage.inputs import check_outputs

_TABLES = {
    "results": tables.results_table,
    "significance": tables.significance_table,
    "tuning": tables.tuning_table,
    "chosen": tables.chosen_table,
}
_OTHER_FILES = ("by-metric.md", "by-metric.tex", "report.html", "record.json")
_COPY = "study.toml"


def prepare_folder(study: Study, folder: Path) -> None:
    """Refuse a folder that can't be written, or in which an input would be overwritten."""
    names = []
    for table in _TABLES:
        names += [f"{table}.csv", f"{table}.md", f"{table}.tex"]
    names += _OTHER_FILES
    if not _holds_the_study(study, folder):
        names.append(_COPY)
    check_outputs([folder / name for name in names])
    with writing(folder / _COPY):  # makes the folder, or says why it can't
        pass


def write_folder(outcome: StudyOutcome, folder: Path) -> list[Path]:
    """Write all of a study's files, and return their paths."""
    study = outcome.study
    prepare_folder(study, folder)
    by_name = {name: describe(outcome) for name, describe in _TABLES.items()}
    texts = {}
    for name, table in by_name.items():
        # An empty table is only written over that of an earlier run, which would mislead.
        if table.grid().rows or (folder / f"{name}.csv").exists():
            texts[f"{name}.csv"] = to_csv(table.frame)
            texts[f"{name}.md"] = table.markdown()
            texts[f"{name}.tex"] = table.latex()
    by_metric = tables.tables_by_metric(outcome, by_name["results"])
    texts["by-metric.md"] = "\n".join(table.markdown() for table in by_metric)
    texts["by-metric.tex"] = "\n".join(table.latex() for table in by_metric)
    texts["record.json"] = to_json(_record(outcome)) + "\n"
    texts["report.html"] = answer_html(_report(outcome, by_name["results"]))

    for name, text in texts.items():
        write_document(folder / name, text)
    if not _holds_the_study(study, folder):
        with replacing(folder / _COPY) as draft:
            draft.write_bytes(study.content)
    return [folder / name for name in [*texts, _COPY]]


def _holds_the_study(study: Study, folder: Path) -> bool:
    """Return whether the copy of the study would be the study file itself."""
    return (folder / _COPY).resolve() == study.path.resolve()


def _report(outcome: StudyOutcome, results: Table) -> Answer:
    """Describe the report: the table across data sets, then each data set's other sections, then the study file."""
    study = outcome.study
    failures = [Sentence(text) for text in problem_sentences(outcome.failures)]
    sections = [Section("Results", lambda: [results, *failures])]
    for part, comparison in outcome.comparisons.items():
        metrics = tables.measurable(study, comparison) or None
        for section in report_sections(comparison, part.config, metrics):
            if section.title != "Results":
                sections.append(replace(section, title=f"{part.name}: {section.title}"))
    sections.append(Section("The study file", lambda: [Code(study.content.decode("utf-8-sig"))]))
    return Answer(study.title, sections)


def _record(outcome: StudyOutcome) -> dict[str, Any]:
    """Return all that the figures depend on, for record.json."""
    study = outcome.study
    parts = []
    for part in study.parts:
        failures = outcome.failures.get(part.name, {})
        parts.append(_part_record(part) | {"failures": failures})
    return {
        "title": study.title,
        "study": study.path.name,
        "study_sha256": _sha256(study.content),
        "versions": versions(),
        "metrics": [column if isinstance(column, str) else column.name for column in study.columns],
        "data": parts,
    }


def _part_record(part: Part) -> dict[str, Any]:
    experiment = part.experiment
    ratings = experiment.ratings
    file_hashes = {}
    for row, pattern in part.predictions.items():
        files = prediction_files(experiment, pattern)
        file_hashes[row] = {file: _sha256(Path(file).read_bytes()) for file in files}
    return {
        "name": part.name,
        "read": asdict(ratings.spec),
        "digest": ratings.digest,
        "ratings": len(ratings),
        "users": ratings.n_users,
        "items": ratings.n_items,
        "split": experiment.split.stored(),
        "seeds": [split.seed for split in experiment.splits],
        "k": part.config.ks,
        "threshold": part.config.threshold,
        "protocol": part.config.protocol,
        "min_items": part.config.min_items,
        "top_n": experiment.with_lists,
        "methods": {method.name: _method_record(method, experiment) for method in experiment.methods},
        "predictions": file_hashes,
    }


def _method_record(method: MethodSpec, experiment: Experiment) -> dict[str, Any]:
    jobs = experiment.jobs.get(method.name)  # a method that doesn't suit the data has none
    return {
        "method": method.reference,
        "settings": method.model.settings.in_effect(),
        "tuning": asdict(method.tuning) if method.tuning else None,
        "code_stamp": jobs[0].stamp if jobs else None,
    }


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
