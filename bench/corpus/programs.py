"""Large WASI commands from npm. What they take to start is timed apart from their work."""

import random
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from toolchain import fetch
from toolchain.cache import ROOT, Command, ToolError, cached, digest, run

from .engines import Host
from .timing import Effort, progress

SOURCES = ROOT / "bench/programs"
# Enough for a run of a few seconds.
COPIES_OF_THREE = 8


@dataclass(frozen=True)
class Program:
    module: Path
    # What it sees as its root.
    directory: Path
    # The arguments with which it does nearly nothing, and those for its work.
    start: list[str]
    work: list[str]


def _esbuild() -> Program:
    three = fetch.npm("three", "0.188.0") / "build"

    def copy(out: Path) -> None:
        for n in range(COPIES_OF_THREE):
            shutil.copytree(three, out / str(n))
        lines = (f'export * as n{n} from "./{n}/three.webgpu.js";' for n in range(COPIES_OF_THREE))
        (out / "all.js").write_text("\n".join(lines))

    return Program(
        fetch.npm("@esbuild/wasi-preview1", "0.27.2") / "esbuild.wasm",
        cached(f"bench/three-{COPIES_OF_THREE}", copy),
        ["--version"],
        ["/all.js", "--bundle", "--minify", "--format=esm"],
    )


def _ruby() -> Program:
    ruby, driver = fetch.npm("@ruby/3.4-wasm-wasi", "2.10.1") / "dist/ruby.wasm", "ruby.wat"
    merge: Command = [fetch.wasm_opt().with_name("wasm-merge"), "--all-features"]
    # Ruby imports its handles from `canonical_abi`.
    command: Command = [*merge, ruby, "ruby", SOURCES / driver, "canonical_abi"]
    name = f"bench/ruby-{digest(ruby, SOURCES / driver)}"
    merged = cached(name, lambda out: run([*command, "-o", out / "ruby.wasm"]))
    return Program(merged / "ruby.wasm", SOURCES, ["0"], [(SOURCES / "work.rb").read_text()])


PROGRAMS: dict[str, Callable[[], Program]] = {"esbuild": _esbuild, "ruby": _ruby}


def least_seconds(
    name: str, commands: Mapping[str, Command], arguments: list[str], host: Host, effort: Effort
) -> dict[str, float]:
    """Each command's least CPU time with `arguments`. They take turns, and must print the same."""
    if len({run([*command, *arguments]) for command in commands.values()}) > 1:
        raise ToolError(f"{name}: the engines print different things")
    best = dict.fromkeys(commands, float("inf"))
    for turn in range(effort.processes * effort.rounds):
        progress(f"timing {name}, turn {turn + 1}")
        for engine in random.sample(list(commands), len(commands)):
            cost = host.measure([*commands[engine], *arguments])
            best[engine] = min(best[engine], cost.cpu_seconds)
    return best
