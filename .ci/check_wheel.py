"""Build the wheel, install it into a new environment, and use it from an unrelated folder."""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from tests.browser import chromium_page, dashboard, open_page  # noqa: E402

PAGES = [path.stem for path in (ROOT / "pages").glob("*.py")]


def files_under(folder: Path) -> set[Path]:
    """Return the files in a folder and its subfolders, apart from bytecode."""
    return {path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"}


def main(scratch: Path) -> None:
    """Install the wheel under `scratch`, and check that the command and every page work from it."""

    def run(*command: object) -> str:
        return subprocess.check_output(list(map(str, command)), cwd=scratch / "work", text=True)

    (scratch / "work").mkdir()
    os.environ.pop("MCCF_CACHE", None)
    os.environ.pop("MCCF_DATA", None)
    run(sys.executable, "-m", "build", "--wheel", "--outdir", scratch, ROOT)
    run(sys.executable, "-m", "venv", scratch / "env")
    python = scratch / "env/bin/python"
    mccf = scratch / "env/bin/mccf"
    site = Path(run(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))").strip())
    run(python, "-m", "pip", "install", "--quiet", "--no-deps", *scratch.glob("*.whl"))
    # The dependencies are borrowed, which saves minutes. A folder added so doesn't bring its editable installs.
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"), encoding="utf-8")
    assert run(python, "-c", "import mccf; print(mccf.__file__)").startswith(str(site))
    installed = files_under(site / "mccf")

    rows = json.loads(run(mccf, "compare", "demo", "--methods", "baseline,ordinal", "--folds", "2", "--format", "json"))
    assert [row["method"] for row in rows] == ["baseline", "ordinal"], rows
    with dashboard([str(mccf), "app"], scratch / "work") as server, chromium_page() as page:
        assert server.refuses_foreign_hosts() and server.addresses() == {"127.0.0.1"}
        for name in PAGES:
            open_page(page, f"{server.url}/{'' if name == 'start' else name}")
        open_page(page, server.url)
        colour = page.get_by_test_id("stBaseButton-primary").evaluate("b => getComputedStyle(b).backgroundColor")
        assert colour == "rgb(0, 114, 178)", f"The theme is missing: {colour}"
    assert files_under(site / "mccf") == installed, "Something was written into the installed package."
    print(f"The wheel runs the command and {len(PAGES)} pages.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder).resolve())
