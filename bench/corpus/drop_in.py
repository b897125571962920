"""The installed git, over its own zlib and over the shims of examples/drop-in."""

import os
import random
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from toolchain import fetch
from toolchain.cache import ROOT, run

from .engines import Wzc
from .results import Grid
from .timing import Effort, progress

KINDS = ("x86-64", "wasm32")
OPERATIONS = {
    "clone": ["clone", "--quiet", "--no-local", "{source}", "copy"],
    "repack": ["-C", "copy", "repack", "--quiet", "-adF"],
    "fsck": ["-C", "copy", "fsck", "--no-progress", "--strict"],
}


def _git(arguments: list[str], folder: Path, libraries: str = "") -> float:
    """The nanoseconds that it takes, by the clock on the wall."""
    environment = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "LD_LIBRARY_PATH": libraries}
    start = time.perf_counter_ns()
    subprocess.run(["git", *arguments], cwd=folder, env=environment, check=True, stdout=2)
    return time.perf_counter_ns() - start


def _one_commit_of(package: str, folder: Path) -> Path:
    tree = shutil.copytree(fetch.upstream_release(package), folder / package)
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    for step in ("-c init.defaultBranch=main init -q", "add -f .", "commit -qm all", "gc -q"):
        _git([*identity, *step.split()], tree)
    return tree


def git_times(wzc: Wzc, effort: Effort) -> Grid:
    """The least time of each operation on each repository. The three zlibs take turns."""
    best: Grid = {}
    with tempfile.TemporaryDirectory() as directory:
        folder = Path(directory)
        libraries = {"native": "", **{kind: str(folder / kind) for kind in KINDS}}
        for kind in KINDS:
            progress(f"building the shims for {kind}")
            settings = [f"WZC={wzc.program}", f"WZC_GUEST={kind}"]
            run(["env", *settings, ROOT / "examples/drop-in/build", libraries[kind]])
        for name, source in {"wzc": ROOT, "libxml2": _one_commit_of("libxml2", folder)}.items():
            progress(f"timing git on {name}")
            for _ in range(effort.processes * effort.rounds):
                for zlib in random.sample(list(libraries), len(libraries)):
                    for operation, words in OPERATIONS.items():
                        arguments = [word.format(source=source) for word in words]
                        took = _git(arguments, folder, libraries[zlib])
                        row = best.setdefault(f"{operation} {name}", dict.fromkeys(libraries, 1e18))
                        row[zlib] = min(row[zlib], took)
                    shutil.rmtree(folder / "copy")
    return best
