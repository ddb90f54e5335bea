"""The docs' examples run, and their links lead somewhere."""

import pydoc
import re
import shlex
import tomllib
from itertools import chain

import pytest

from mccf.experiments.study_file import parse_study
from tests.helpers import ROOT, run_command

pytestmark = pytest.mark.slow
PAGES = [*ROOT.glob("*.md"), *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = {
    f"{page.name}-{number}": example
    for page in PAGES
    for number, example in enumerate(
        re.findall(r"```(python|bash|toml)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    )
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_runs(name, tmp_path_factory, monkeypatch):
    (folder := tmp_path_factory.getbasetemp() / "docs").mkdir(exist_ok=True)
    monkeypatch.chdir(folder)
    monkeypatch.delenv("MCCF_CACHE")  # the examples share one cache, as a reader's would
    language, code = EXAMPLES[name]
    if language == "python":
        exec(code, {"__name__": "__main__"})
        return
    if language == "toml":
        parse_study(code)
        (folder / "study.toml").write_text(code, encoding="utf-8")  # for the command that follows it
        return
    for line in code.splitlines():
        result = run_command(*shlex.split(line.removeprefix("mccf ")))
        assert result.exit_code == 0, result.stderr


def test_links_lead_to_files():
    links = [
        (page, target)
        for page in PAGES
        for target in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text(encoding="utf-8"))
    ]
    assert links and not [target for page, target in links if not (page.parent / target).exists()]


def test_links_lead_to_headings():
    def anchors(page):
        headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    links = [
        (page.parent / (target or page.name), anchor)
        for page in PAGES
        for target, anchor in re.findall(r"\]\(([\w./-]*)#([\w-]+)\)", page.read_text(encoding="utf-8"))
    ]
    assert links and not [(page.name, anchor) for page, anchor in links if anchor not in anchors(page)]


def test_the_source_files_that_the_docs_name_exist():
    files = [path.as_posix() for path in chain(ROOT.glob("mccf/**/*.py"), ROOT.glob("tests/**/*.py"))]
    named = {name for page in PAGES for name in re.findall(r"`([\w/]+\.py)`", page.read_text(encoding="utf-8"))}
    assert named and not [name for name in named if not any(file.endswith(f"/{name}") for file in files)]


def test_the_cpu_build_of_torch_is_the_declared_one():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
    assert f'"{next(name for name in declared if name.startswith("torch"))}"' in (ROOT / "Makefile").read_text(
        encoding="utf-8"
    )


def test_the_help_topics_that_the_docs_name_explain_something():
    topics = {name for page in PAGES for name in re.findall(r'help\("([\w.]+)"\)', page.read_text(encoding="utf-8"))}
    assert topics and not [name for name in topics if len(pydoc.locate(name).__doc__.split()) < 80]
