"""Protect the cache, which holds people's ids and ratings: only its owner may read it, and git must not see it.

The cache may be a folder that also holds the user's files, and those stay as they are. We protect the largest folders
that hold only our files. In a folder that is shared with the user, we protect our files one by one.
"""

import stat
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from mccf.storage.disk import drafting

_FOLDERS = (
    "analyses",
    "corpora",
    "datasets",
    "downloads",
    "inputs",
    "logs",
    "models",
    "parts",
    "plans",
    "predictions",
    "queue",
    "replays",
    "runs",
    "stopped",
    "trials",
)
_HASH = "[0-9a-f]" * 20
# In the syntax that fnmatch and git share.
_OUR_FILE_PATTERNS = (f"{_HASH}*", f".{_HASH}*.part", ".keep.lock", "runner.lock", "runner.log")
DATA_SET_FILES = ("ratings.npz", "kept.json", "ratings.csv", "items.csv", "answers.csv")
_GROUP_AND_OTHERS = 0o077  # permission bits
_PLACEHOLDERS = (".gitkeep", ".DS_Store")
_IGNORE_ALL = b"# Made by mccf. This folder holds ids and ratings.\n*\n"
_IGNORE_OURS = "".join(f"/{pattern}\n" for pattern in _OUR_FILE_PATTERNS).encode()


def belongs_to_cache(path: Path, root: Path) -> bool:
    """Tell whether a path is one of our files, and not one that the user chose to put in the cache."""
    folder = path.parent
    if folder.parent == root / "datasets":
        return path.name in DATA_SET_FILES or _has_our_name(path)
    return folder.parent == root and folder.name in _FOLDERS and _has_our_name(path)


def make_private(root: Path) -> None:
    """Protect the cache as far as is allowed. One that is read-only, or someone else's, must still be of use."""
    with suppress(OSError):
        folders = [root / name for name in _FOLDERS if (root / name).is_dir()]
        if not folders or _protect_if_ours(root, root):
            return
        for folder in folders:
            with suppress(OSError):
                if not _protect_if_ours(folder, root):
                    _protect_our_files(folder, root)


def _protect_if_ours(folder: Path, root: Path) -> bool:
    """Protect the whole folder if it holds only our files, and return whether it does."""
    if not _holds_only_our_files(folder, root):
        return False
    _restrict_to_owner(folder)
    if not _ignore_rules(folder):
        with drafting(folder / ".gitignore") as draft:
            draft.write_bytes(_IGNORE_ALL)
    return True


def _protect_our_files(folder: Path, root: Path) -> None:
    """Protect our files one by one, in a folder that also holds the user's."""
    rules = _ignore_rules(folder)
    if _IGNORE_OURS not in rules:
        earlier_rules = rules or b"/.gitignore"
        with drafting(folder / ".gitignore") as draft:
            draft.write_bytes(earlier_rules + b"\n# mccf's files hold ids and ratings.\n" + _IGNORE_OURS)
    for path in folder.iterdir():
        if _is_our_folder_name(path, root) and path.is_dir():
            _protect_if_ours(path, root)
        elif belongs_to_cache(path, root):
            _restrict_to_owner(path)


def _holds_only_our_files(folder: Path, root: Path) -> bool:
    """Tell whether a folder holds nothing of anyone else's. One that we have protected before counts as ours."""
    if _ignore_rules(folder) == _IGNORE_ALL:
        return True
    for path in folder.iterdir():
        if path.name == ".gitignore":
            is_ours = _ignore_rules(folder) == _IGNORE_ALL  # another process may just have written it
        elif path.is_dir():
            is_ours = _is_our_folder_name(path, root) and _holds_only_our_files(path, root)
        else:
            is_ours = path.name in _PLACEHOLDERS or _has_our_name(path) or belongs_to_cache(path, root)
        if not is_ours:
            return False
    return True


def _is_our_folder_name(path: Path, root: Path) -> bool:
    return path.parent == root / "datasets" or (path.parent == root and path.name in _FOLDERS)


def _has_our_name(path: Path) -> bool:
    return any(fnmatchcase(path.name, pattern) for pattern in _OUR_FILE_PATTERNS)


def _ignore_rules(folder: Path) -> bytes:
    try:
        return (folder / ".gitignore").read_bytes()
    except FileNotFoundError:
        return b""


def _restrict_to_owner(path: Path) -> None:
    with suppress(OSError):  # some file systems have no permissions
        mode = stat.S_IMODE(path.stat().st_mode)
        if mode & _GROUP_AND_OTHERS:
            path.chmod(mode & ~_GROUP_AND_OTHERS)
