"""Damaged bookkeeping, and files that a reader holds open."""

import itertools
import json
import os
import re

import pytest
from click.testing import CliRunner

from mccf.cli.main import cli
from mccf.data.datasets import fetch
from mccf.data.datasets.catalogue import keep, read_ratings
from mccf.data.splits import Split
from mccf.errors import MccfError
from mccf.experiments.experiment import Experiment
from mccf.experiments.methods import method_specs
from mccf.experiments.plan import Plan
from mccf.jobs import client
from mccf.jobs.backends.local import run_in_worker
from mccf.jobs.store import State, default_store
from mccf.storage import disk
from tests.helpers import ROOT, small_ratings, written

RATINGS = small_ratings()
JOB, OTHER_JOB = Experiment(RATINGS, method_specs("constant"), Split(folds=2)).all_jobs
GARBAGE = [b"", b'{"kind": "fo', b"\xff\xfe\x00", b"null", b"7", b"[1]", b"{}", b'{"a": 1}', b"[" * 10**5]


def altered(content, *changes):
    return [json.dumps(content | change).encode() for change in changes]


def state(store):
    return store.statuses([JOB])[0].state


TICKETS = GARBAGE + altered(
    JOB.stored(),
    *({"fold": 1}, {"stamp": "x"}, {"settings": []}, {"data_name": None}, {"cluster": 5}, {"more": 1}),
    *({"owner": "0" * 32}, {"owner": "../x"}, {"model": "os.system"}),
    *({"effort": "1"}, {"effort": 10**400}, {"memory": float("nan")}, {"memory": -6e8}, {"effort": float("inf")}),
)
STOPPED = GARBAGE + altered(
    {"job": JOB.stored(), "state": State.CANCELLED, "reason": ""},
    *({"job": 1}, {"job": {}}, {"job": OTHER_JOB.stored()}, {"state": "running"}, {"state": "done"}, {"reason": []}),
    *(
        {"reason": reason}
        for reason in (7, [1], [{"remedy": 1}], [{"option": 1}], [{"option": []}], [{"method": []}, 1])
    ),
)
PROGRESS = GARBAGE + altered(
    {"fraction": 0.5, "seconds": 1, "detail": "", "diagnostics": {}},
    *({"fraction": "half"}, {"fraction": 7}, {"seconds": None}, {"diagnostics": []}),
)


def test_a_damaged_ticket_is_gone_and_starts_no_runner(monkeypatch):
    monkeypatch.setattr(client, "ensure_runner", lambda *_: pytest.fail("a runner was started"))
    store = default_store()
    for content in TICKETS:
        store.enqueue(JOB)
        store.ticket_path(JOB).write_bytes(content)
        assert client.Queue(store).poll([JOB])[0].state == State.MISSING
        store.ticket_path(JOB).write_bytes(content)
        assert not store.queued() and not store.ticket_path(JOB).exists()


def test_whoever_waits_for_a_damaged_ticket_queues_it_again(monkeypatch):
    store = default_store()
    damage = iter([b""])

    def runner(*_):
        if (content := next(damage, None)) is not None:
            store.ticket_path(JOB).write_bytes(content)
        for job in store.queued():
            run_in_worker(store.root, job)

    monkeypatch.setattr(client, "ensure_runner", runner)
    assert client.Queue(store).wait([JOB], RATINGS, lambda _: None)[0].state == State.DONE


def test_damaged_stopped_and_progress_files_count_as_absent():
    store = default_store()
    store.enqueue(JOB)
    with store.runner_lock():
        for content in PROGRESS:
            store.progress_path(JOB).write_bytes(content)
            assert state(store) == State.QUEUED
    client.Queue(store).cancel([JOB])
    for content in STOPPED:
        store.stopped_path(JOB).write_bytes(content)
        assert state(store) == State.MISSING
        store.stopped_path(JOB).write_bytes(content)
        assert not store.all_jobs()


@pytest.mark.parametrize("command", ["jobs cancel --all", "jobs clear --all"])
def test_cancel_and_clear_remove_damaged_files(command, cache):
    store = default_store()
    for path in (store.ticket_path(JOB), store.progress_path(JOB), store.stopped_path(JOB)):
        path.parent.mkdir(exist_ok=True)
        path.touch()
    assert CliRunner().invoke(cli, command.split(), catch_exceptions=False).exit_code == 0
    assert not list(cache.rglob(f"{JOB.key}*"))


def test_a_damaged_plan_gives_way_to_the_default(cache):
    Plan(folds=3).save(RATINGS)
    assert Plan.load(RATINGS) == Plan(folds=3)
    plans = [[], {"more": 1}, {"methods": "svd"}, {"methods": ["none"]}, {"folds": 0}, {"repeats": 0}]
    plans += [{"settings": {"svd": 1}}, {"settings": {"svd": {"n_factors": []}}}, {"split": "x"}, {"min_ratings": 0}]
    for content in GARBAGE + altered({"format": 1}, *({"plan": plan} for plan in plans)):
        written(cache / "plans", content, f"{RATINGS.digest}.json")
        assert Plan.load(RATINGS) == Plan()


def deny(monkeypatch, is_denied):
    """Refuse deletes and renames as Windows does, whenever `is_denied(name of the call)` says so."""

    def guard(name, real):
        def call(*arguments, **options):
            if is_denied(name):
                raise PermissionError(13, "The file is being used by another process")
            return real(*arguments, **options)

        monkeypatch.setattr(os, name, call)

    monkeypatch.setattr(disk, "_PAUSES", (0, 0))
    for name in ("unlink", "replace", "rename"):
        guard(name, getattr(os, name))


def cancel_and_then_run(store):
    RATINGS.save(store.input_path(JOB))
    store.enqueue(JOB)
    client.Queue(store).cancel([JOB])
    assert state(store) == State.CANCELLED
    store.enqueue(JOB)
    run_in_worker(store.root, JOB)
    assert state(store) == State.DONE and not store.queued()


def test_each_delete_and_rename_is_refused_in_turn(monkeypatch, tmp_path):
    sources = [written(tmp_path, f"user,item,overall\na,b,{stars}\n", f"{stars}.csv") for stars in (4, 5)]
    for turn in itertools.count():
        calls = itertools.count()
        with monkeypatch.context() as patch:
            patch.setenv("MCCF_CACHE", str(tmp_path / str(turn)))
            deny(patch, lambda _, calls=calls, turn=turn: next(calls) == turn)
            store = default_store()
            cancel_and_then_run(store)
            store.clear([JOB])
            assert read_ratings(keep(RATINGS)).digest == RATINGS.digest
            for source in sources:
                fetch.get("opentable", [source])
            assert [read_ratings(name).overall.item() for name in ("opentable-earlier", "opentable")] == [4, 5]
        assert not [*store.root.rglob(f"{JOB.key}*"), *store.root.rglob("*.part")]
        if next(calls) <= turn:
            break
    assert turn > 15


def test_a_reader_that_never_lets_go(monkeypatch):
    deny(monkeypatch, lambda name: name == "unlink")
    cancel_and_then_run(default_store())
    with pytest.raises(MccfError, match="Can't clear"):
        default_store().clear([JOB])


def test_only_one_module_deletes_and_renames():
    call = re.compile(r"\.unlink\b|\bos\.(remove|rename|replace)\(|shutil\.(move|rmtree)\(")
    assert [path.name for path in (ROOT / "mccf").rglob("*.py") if call.search(path.read_text("utf-8"))] == ["disk.py"]
