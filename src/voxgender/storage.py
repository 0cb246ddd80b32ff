"""Local paths and the URLs that a user names, behind one set of calls."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from voxgender.errors import VoxgenderError

# A name that is not UTF-8 is written as escapes, which JSON readers turn back into the name.
TEXT: dict[str, Any] = {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""}
NOT_FOUND = "file not found"
_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+://")
_REMOTE_BLOCK = 8 << 20  # bytes per request


def is_url(path: str) -> bool:
    return _URL.match(path) is not None


def is_pipe(path: str) -> bool:
    """Whether this is one of the process's own descriptors, which no other process can open."""
    return path == "-" or path.startswith(("/dev/fd/", "/dev/std", "/proc/self/"))


def remote(url: str) -> tuple[Any, str]:
    """The fsspec file system of a URL, and the path within it."""
    try:
        import fsspec

        system, path = fsspec.url_to_fs(url)
    except ImportError as error:
        raise VoxgenderError(f"URLs need the 'cluster' extra: {error}") from None
    except ValueError as error:
        raise VoxgenderError(f"{url}: {error}") from None
    return system, path


def open_bytes(path: str) -> IO[bytes]:
    if not is_url(path):
        return open(path, "rb")
    system, inner = remote(path)
    file: IO[bytes] = system.open(inner, "rb", block_size=_REMOTE_BLOCK)
    return file


def exists(path: str) -> bool:
    if not is_url(path):
        return os.path.exists(path)
    system, inner = remote(path)
    return bool(system.exists(inner))


def remove(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        if is_url(path):
            system, inner = remote(path)
            system.rm_file(inner)
        else:
            os.unlink(path)


def move(source: str, target: str) -> None:
    if is_url(source):
        system, inner = remote(target)
        system.makedirs(system._parent(inner), exist_ok=True)
        system.cp_file(remote(source)[1], inner)  # `mv` would take the name for a pattern
        remove(source)
    else:
        os.makedirs(os.path.dirname(target), exist_ok=True)
        os.rename(source, target)


def is_device(path: str) -> bool:
    """Whether this is a terminal, a pipe or the like, which is written to and not replaced."""
    special = os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
    return special or is_pipe(path)


def _refuse_folder(path: str | Path) -> None:
    if os.path.isdir(path):
        raise VoxgenderError(f"{path} is a folder: name a file to write")


def hidden_beside(target: Path, suffix: str) -> Path:
    """The path of a file that goes with `target`, and is as private as that is."""
    _refuse_folder(target)
    name = os.fsencode(target.name)[-200:].decode(errors="ignore")  # a name may have 255 bytes
    path = target.with_name(f".{name}.{suffix}")
    with contextlib.suppress(OSError):  # no target yet, or a disk without permissions
        mode = target.stat().st_mode & 0o666 | 0o600
        path.touch(mode)
        path.chmod(mode)
    return path


@contextlib.contextmanager
def write_whole(path: str | Path) -> Iterator[IO[str]]:
    """Open a text file that appears under its name only once it is complete."""
    path = os.fspath(path)
    if is_url(path):
        system, inner = remote(path)
        system.makedirs(system._parent(inner), exist_ok=True)
        with system.transaction, system.open(inner, "w", **TEXT) as file:
            yield file
        return
    if is_device(path):
        with open(path, "w", **TEXT) as file:
            yield file
        return
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = hidden_beside(target, "part")
    try:
        with partial.open("w", **TEXT) as file:
            yield file
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def explain(error: OSError) -> str:
    if isinstance(error, FileNotFoundError):
        return NOT_FOUND
    return (error.strerror or str(error)).lower()


def refuse_to_replace(outputs: Iterable[str | None], inputs: Iterable[str | None]) -> None:
    """Called before the work, so that a slip does not cost hours."""
    named = [path for path in outputs if path and path != "-"]
    for output in named:
        _refuse_folder(output)
    present = [os.stat(path) for path in named if os.path.isfile(path)]
    for path in inputs if present else ():
        if (
            path
            and os.path.isfile(path)
            and any(os.path.samestat(os.stat(path), s) for s in present)
        ):
            raise VoxgenderError(f"{path} is an input, and would be overwritten: name a new file")
