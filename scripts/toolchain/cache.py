"""A directory of things that are made once and then shared, also between processes."""

import fcntl
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("WZC_CACHE") or ROOT / "target" / "cache").resolve()

Command = Sequence[str | Path]


class ToolError(Exception):
    """Something could not be fetched, built or run. The message says what and why."""


def cached(name: str, make: Callable[[Path], object]) -> Path:
    """Returns the directory `name`, which `make` fills the first time that it is asked for."""
    directory = CACHE / name
    done = directory / ".done"
    if done.exists():
        return directory
    directory.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{directory}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists():
            shutil.rmtree(directory, ignore_errors=True)
            directory.mkdir()
            print(f"making {name}", file=sys.stderr, flush=True)
            make(directory)
            done.touch()
    return directory


def digest(*parts: object) -> str:
    """A short key for `parts`. A `Path` counts by its contents."""
    state = hashlib.sha256()
    for part in parts:
        data = part.read_bytes() if isinstance(part, Path) else repr(part).encode()
        state.update(hashlib.sha256(data).digest())
    return state.hexdigest()[:12]


def run(command: Command, cwd: Path | None = None) -> str:
    """Runs `command` and returns its output, which is otherwise shown only if it fails."""
    try:
        result = subprocess.run(
            command, cwd=cwd, capture_output=True, text=True, errors="replace", check=False
        )
    except OSError as error:
        raise ToolError(f"cannot run {command[0]}: {error.strerror}") from error
    if result.returncode != 0:
        line = shlex.join(map(str, command))
        raise ToolError(f"status {result.returncode} from {line}\n{result.stdout}{result.stderr}")
    return result.stdout


def run_main(main: Callable[[], None]) -> None:
    """Runs a script's `main`, and reports a failure without a traceback."""
    try:
        main()
    except (ToolError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
