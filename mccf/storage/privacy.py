"""The cache holds people's ids and ratings, so only its owner may read it, and git must not see it.

The cache may be a folder that also holds the user's own things. Those stay as they are: we close
the largest folders that hold nothing but ours, and where a folder is shared, our files one by one.
"""

import stat
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from mccf.storage.disk import drafting

_FOLDERS = (
    "corpora",
    "datasets",
    "downloads",
    "inputs",
    "logs",
    "models",
    "parts",
    "plans",
    "queue",
    "replays",
    "runs",
    "stopped",
    "trials",
)
_HASH = "[0-9a-f]" * 20
# In the syntax that fnmatch and git share.
_OUR_FILES = (f"{_HASH}*", f".{_HASH}*.part", ".keep.lock", "runner.lock", "runner.log")
DATA_SET_FILES = ("ratings.npz", "kept.json", "ratings.csv", "items.csv", "answers.csv")
_PLACEHOLDERS = (".gitkeep", ".DS_Store")
_IGNORE_ALL = b"# Made by mccf. This folder holds ids and ratings.\n*\n"
_IGNORE_OURS = "".join(f"/{pattern}\n" for pattern in _OUR_FILES).encode()


def belongs_to_cache(path: Path, root: Path) -> bool:
    """Whether this is one of our files, and not one that the user chose to put there."""
    if path.parent.parent == root / "datasets":
        return path.name in DATA_SET_FILES or _has_our_name(path)
    return path.parent.parent == root and path.parent.name in _FOLDERS and _has_our_name(path)


def make_private(root: Path) -> None:
    """Do as much as is allowed: a cache that is read-only, or someone else's, must still be of use."""
    with suppress(OSError):
        folders = [root / name for name in _FOLDERS if (root / name).is_dir()]
        if folders and not _close_if_ours(root, root):
            for folder in folders:
                with suppress(OSError):
                    if not _close_if_ours(folder, root):
                        _close_our_part(folder, root)


def _close_if_ours(folder: Path, root: Path) -> bool:
    if not _is_ours(folder, root):
        return False
    _owner_only(folder)
    if not _ignore_rules(folder):
        with drafting(folder / ".gitignore") as draft:
            draft.write_bytes(_IGNORE_ALL)
    return True


def _close_our_part(folder: Path, root: Path) -> None:
    rules = _ignore_rules(folder)
    if _IGNORE_OURS not in rules:
        with drafting(folder / ".gitignore") as draft:
            draft.write_bytes((rules or b"/.gitignore") + b"\n# mccf's files hold ids and ratings.\n" + _IGNORE_OURS)
    for path in folder.iterdir():
        if _is_our_folder_name(path, root) and path.is_dir():
            _close_if_ours(path, root)
        elif belongs_to_cache(path, root):
            _owner_only(path)


def _is_ours(folder: Path, root: Path) -> bool:
    """Whether we have closed the folder before, or it holds nothing of anyone else's."""
    if _ignore_rules(folder) == _IGNORE_ALL:
        return True
    for path in folder.iterdir():
        if path.name == ".gitignore":
            ours = _ignore_rules(folder) == _IGNORE_ALL  # another process may just have written it
        elif path.is_dir():
            ours = _is_our_folder_name(path, root) and _is_ours(path, root)
        else:
            ours = path.name in _PLACEHOLDERS or _has_our_name(path) or belongs_to_cache(path, root)
        if not ours:
            return False
    return True


def _is_our_folder_name(path: Path, root: Path) -> bool:
    return path.parent == root / "datasets" or (path.parent == root and path.name in _FOLDERS)


def _has_our_name(path: Path) -> bool:
    return any(fnmatchcase(path.name, pattern) for pattern in _OUR_FILES)


def _ignore_rules(folder: Path) -> bytes:
    try:
        return (folder / ".gitignore").read_bytes()
    except FileNotFoundError:
        return b""


def _owner_only(path: Path) -> None:
    with suppress(OSError):  # some file systems have no permissions
        mode = stat.S_IMODE(path.stat().st_mode)
        if mode & 0o077:
            path.chmod(mode & ~0o077)
