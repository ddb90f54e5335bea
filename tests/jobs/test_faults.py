"""Faults, with real processes. Each ends with finished results intact, nothing left running and no orphan.

The runs before and after a fault, which only set the scene or give the expected figures, are inline.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from mccf.jobs import links
from mccf.jobs.inventory import inventory
from mccf.jobs.store import ACTIVE, State, default_store
from tests.helpers import OWN_MODELS, ROOT, command, free_port, job_processes, ratings_frame, run_command, until

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals and limits")]
SLOW = ["--set", "svd.n_epochs=1000", "--set", "svd.n_factors=1000"]


@pytest.fixture
def words(tmp_path):
    ratings_frame(1200, 80).to_csv(tmp_path / "ratings.csv", index=False)
    return ["compare", tmp_path / "ratings.csv", "--folds", "2", "--format", "json"]


@pytest.fixture
def inline_errors(words):
    """Compare in this process, and return each method's error."""

    def run(*options, methods="constant,svd"):
        result = run_command(*words, "--methods", methods, *options)
        assert result.exit_code == 0, result.stderr
        return errors_in(result.stdout)

    return run


@pytest.fixture
def compare(words, cache):
    """Start a comparison in a process of its own, which starts a runner and workers."""
    started = []

    def start(*options, methods="constant,svd", **popen):
        started.append(command(*words, "--methods", methods, *options, **popen))
        return started[-1]

    yield start
    for process in started:
        process.kill()
    until(lambda: not job_processes(cache), 30)
    assert not [status for status in inventory(default_store()) if status.state in ACTIVE]


def errors(process):
    output, messages = process.communicate(timeout=120)
    assert process.returncode == 0, messages
    return errors_in(output)


def errors_in(output):
    return {row["method"]: row["MAE"] for row in json.loads(output)}


def finished():
    return {
        status.path: status.path.stat().st_mtime_ns
        for status in inventory(default_store())
        if status.state == State.DONE
    }


def in_mid_run():
    until(
        lambda: (
            len(finished()) >= 2
            and any(s.state == State.RUNNING and s.job.method == "svd" for s in inventory(default_store()))
        )
    )
    return finished()


@pytest.mark.parametrize("victim", ["popen_loky", "mccf.jobs.runner"])
def test_a_worker_or_the_runner_is_killed(compare, cache, victim):
    process = compare(*SLOW)
    before = in_mid_run()
    next(p for p in job_processes(cache) if victim in " ".join(p.cmdline())).kill()
    assert list(errors(process)) == ["constant", "svd"]
    assert finished().items() > before.items() and len(finished()) == 4


def test_a_job_that_kills_every_worker_fails_with_a_reason(compare, cache):
    process = compare(*SLOW)
    in_mid_run()
    while process.poll() is None:
        if any(status.state == State.RUNNING for status in inventory(default_store())):
            for worker in job_processes(cache):
                with suppress(psutil.Error):
                    worker.kill() if "popen_loky" in " ".join(worker.cmdline()) else None
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.1)
    output, messages = process.communicate()
    assert process.returncode == 1 and "killed each time" in messages and "constant" in output


def test_ctrl_c(compare, inline_errors, cache):
    process = compare(*SLOW, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler))
    before = in_mid_run()
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate()[1] and process.returncode == 130
    until(lambda: not job_processes(cache), 30)
    assert len(inline_errors(*SLOW)) == 2 and finished().items() > before.items()


def test_overlapping_requests_train_each_job_once(compare):
    processes = [
        compare(*SLOW, methods=methods) for methods in ("svd,constant", "constant,svd,baseline", "baseline,svd")
    ]
    seen = {}
    while any(process.poll() is None for process in processes):
        for path, written in finished().items():
            assert seen.setdefault(path, written) == written
        with suppress(subprocess.TimeoutExpired):
            processes[0].wait(0.05)
    assert len({errors(process)["svd"] for process in processes}) == 1 and len(finished()) == 6


def test_damaged_files_are_made_again(inline_errors, cache):
    expected = inline_errors()
    cut, altered, *others = before = finished()
    os.truncate(cut, 2000)
    content = bytearray(altered.read_bytes())
    content[3000] ^= 1
    altered.write_bytes(content)
    os.truncate(next((cache / "inputs").iterdir()), 99)
    links._load_ratings.cache_clear()  # as in a new worker
    assert inline_errors() == expected and all(finished()[path] == before[path] for path in others)


def test_the_cache_is_deleted_in_mid_run(compare, cache):
    process = compare(*SLOW)
    in_mid_run()
    shutil.rmtree(cache, ignore_errors=True)
    assert list(errors(process)) == ["constant", "svd"] and len(finished()) == 4


def test_a_disk_that_takes_no_more(compare, inline_errors, cache):
    import resource

    inline_errors(methods="constant")
    before = finished()
    # A limit on file size fails writes as a full disk does, and needs no special file system.
    process = compare(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)))
    messages = process.communicate(timeout=120)[1]
    assert process.returncode == 1 and "Can't write" in messages and "Traceback" not in messages
    assert finished() == before and not list(cache.rglob("*.part"))
    until(lambda: not job_processes(cache))
    assert len(inline_errors()) == 2


def test_a_folder_that_cannot_be_written(compare, inline_errors, cache):
    """Finished results are still served. A file in the queue's place blocks even root."""
    expected = inline_errors(methods="constant")
    shutil.rmtree(cache / "queue")
    (cache / "queue").touch()
    assert errors(compare(methods="constant")) == expected
    messages = (process := compare()).communicate()[1]
    assert process.returncode == 1 and "Can't write" in messages and "Traceback" not in messages


def test_a_change_of_a_methods_code_retrains_that_method_alone(compare, inline_errors, tmp_path, cache):
    first = inline_errors()
    before = finished()
    shutil.copytree(ROOT / "mccf", tmp_path / "mccf")
    source = tmp_path / "mccf/models/yardsticks.py"
    source.write_text(source.read_text().replace("frame.median()", "frame.mean()"))
    listed = json.loads(command("jobs", "--format", "json", cwd=tmp_path).communicate()[0])
    assert {(row["method"], row["state"]) for row in listed} == {("constant", State.OUTDATED), ("svd", State.DONE)}
    second = errors(compare(cwd=tmp_path))
    assert second["svd"] == first["svd"] and second["constant"] != first["constant"]
    assert finished() == before and len(list((cache / "runs").iterdir())) == 6


def test_a_dask_cluster_gives_the_local_results_though_a_worker_dies(compare, inline_errors, tmp_path, cache):
    distributed = pytest.importorskip("distributed")
    address, dask = f"tcp://127.0.0.1:{(port := free_port())}", [sys.executable, "-m", "dask"]
    quiet = {
        "stderr": subprocess.DEVNULL,
        "cwd": tmp_path,
        "env": os.environ | {"MCCF_CACHE": str(tmp_path / "theirs")},
    }
    on_loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    processes = [subprocess.Popen([*dask, "scheduler", "--port", str(port), *on_loopback], **quiet)]
    processes += [
        subprocess.Popen([*dask, "worker", address, "--nthreads", "1", "--no-nanny", *on_loopback], **quiet)
        for _ in range(2)
    ]
    options = [*SLOW, "--set", "dmccf.max_epochs=3", "--top-n"]
    methods = f"constant,svd,dmccf,{shutil.copy(OWN_MODELS, tmp_path / 'private.py')}:Factors"
    try:
        with distributed.Client(address, timeout=60) as client:
            client.wait_for_workers(2, 60)
        process = compare(*options, "--cluster", address, methods=methods)
        in_mid_run()
        assert not any("popen_loky" in " ".join(process.cmdline()) for process in job_processes(cache))
        processes[1].kill()
        remote = errors(process)
        tuning = ("--tune", 3, "--cluster", address)
        tuned_remotely = errors(compare(*tuning, methods="baseline"))
    finally:
        for dask_process in processes:
            dask_process.kill()
            dask_process.wait()
    assert not (tmp_path / "theirs").exists() and len(remote) == 4
    until(lambda: not job_processes(cache))
    default_store().clear(default_store().all_jobs())
    assert inline_errors(*options, methods=methods) == remote
    assert inline_errors("--tune", 3, methods="baseline") == tuned_remotely
