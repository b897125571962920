"""Compiles and links libraries: guests with `wzc cc`, native ones with the compiler behind it.

Every step is cached.
"""

import os
import shutil
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from . import fetch
from .cache import ROOT, ToolError, cached, digest, run
from .libraries import GUEST, LIBRARIES, Library

COMPILERS = ("zig", "clang")
CLANG_PACKAGES = (
    "clang-19 lld-19 wasi-libc libclang-rt-19-dev-wasm32 "
    "libc++-19-dev-wasm32 libc++abi-19-dev-wasm32"
)
DRIVER_SOURCES = ROOT / "cc"


def has_clang() -> bool:
    """Whether clang 19 is installed with a C library for Wasm."""
    return bool(shutil.which("clang-19")) and Path("/usr/lib/wasm32-wasi/libc.a").exists()


@cache
def wzc() -> str:
    """The program whose `wzc cc` builds guests. Cargo's progress goes to the terminal."""
    found = subprocess.run(
        [ROOT / "scripts/find-wzc"], check=False, stdout=subprocess.PIPE, text=True
    )
    if found.returncode != 0:
        raise ToolError("there is no wzc to build a guest with")
    return found.stdout.strip()


@cache
def _driver_version() -> str:
    # The program itself changes with each build, and would have every library compiled again.
    return digest(*sorted(path for path in DRIVER_SOURCES.rglob("*") if path.is_file()))


@cache
def compiler_version(compiler: str) -> str:
    """The first line that the compiler prints about itself."""
    return run([*Target(compiler, wasm=False).command(), "--version"]).splitlines()[0]


@dataclass(frozen=True)
class Target:
    """What to compile for, and with which of `COMPILERS`."""

    compiler: str = "zig"
    wasm: bool = True
    legacy_exceptions: bool = False
    debug: bool = False
    switches: bool = False

    def program(self) -> str:
        """The compiler that does the work."""
        if self.compiler == "zig":
            return str(fetch.zig())
        if not has_clang():
            raise ToolError(f"building with clang needs these Debian packages: {CLANG_PACKAGES}")
        return "clang-19"

    def command(self, cxx: bool = False) -> list[str]:
        """What compiles and links for this machine."""
        driver = "c++" if cxx else "cc"
        if self.wasm:
            return ["env", f"WZC_TOOLCHAIN={self.program()}", wzc(), driver]
        if self.compiler == "zig":
            return [self.program(), driver, "-target", "x86_64-linux-gnu"]
        return [self.program(), *["--driver-mode=g++"] * cxx]

    def key(self) -> str:
        """What stands for `command` in the cache."""
        return digest(self, self.program(), _driver_version() if self.wasm else None)

    def flags(self, library: Library) -> list[str]:
        """The flags for compiling `library`, or a file that uses it."""
        flags = ["-O2", "-DNDEBUG", *library.flags, "-g" if self.debug else "-g0"]
        if not self.wasm:
            # Wasm never fuses a multiplication with an addition. zig keeps frame pointers.
            return [*flags, "-ffp-contract=off", "-fomit-frame-pointer", *library.native_flags]
        if self.legacy_exceptions and self.compiler == "zig":
            flags += ["-mllvm", "-wasm-use-legacy-eh=true"]
        return [*flags, *library.wasm_flags, *library.switches * self.switches]

    def link_flags(self) -> list[str]:
        if self.wasm:
            # To strip, zig would first build another C library.
            return [
                "-shared",
                *["-Wl,--strip-debug"] * (self.compiler == "clang" and not self.debug),
            ]
        # Without -O, zig would link a C library that was built for debugging.
        return ["-O2" if self.compiler == "zig" else "-fuse-ld=lld"]


def compile_files(command: Sequence[str], sources: Sequence[Path], out: Path) -> list[Path]:
    """Compiles `sources` in parallel, to objects in `out` whose names keep their order."""
    objects = [out / f"{index:03}-{source.stem}.o" for index, source in enumerate(sources)]
    jobs = [[*command, "-c", str(s), "-o", str(o)] for s, o in zip(sources, objects, strict=True)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(run, jobs))
    return objects


def objects(name: str, target: Target) -> list[Path]:
    """The object files of the library `name`."""
    library = LIBRARIES[name]()
    flags = ["-w", *target.flags(library)]
    # Checkouts that share a cache differ in where they keep `GUEST`.
    recipe = repr((flags, library.sources)).replace(str(GUEST), "")
    key = digest(target.key(), recipe, *sorted(GUEST.glob("*.h")))
    directory = cached(
        f"objects/{name}-{key}",
        lambda out: compile_files([*target.command(library.is_cxx), *flags], library.sources, out),
    )
    return sorted(directory.glob("*.o"))


def archive(name: str, target: Target) -> Path:
    """The library `name` as a static archive."""
    members = objects(name, target)
    command = [str(fetch.zig()), "ar", "rcs"]
    key = members[0].parent.name
    return cached(f"archives/{key}", lambda out: run([*command, out / "lib.a", *members])) / "lib.a"


def link(
    name: str, target: Target, sources: Sequence[Path] = (), link_flags: Sequence[str] = ()
) -> Path:
    """The library `name` linked with `sources`: a Wasm reactor, or a native program."""
    library = LIBRARIES[name]()
    inputs = objects(name, target)
    output = f"{name}.wasm" if target.wasm else name

    def make(out: Path) -> None:
        compiler = target.command(library.is_cxx)
        own = compile_files([*compiler, *target.flags(library)], sources, out)
        command = [*compiler, *target.link_flags(), *map(str, [*inputs, *own]), "-lm", *link_flags]
        run([*command, "-o", out / output])

    headers = sorted({header for source in sources for header in source.parent.glob("*.h")})
    key = digest(inputs[0].parent.name, target.link_flags(), list(link_flags), *sources, *headers)
    return cached(f"linked/{name}-{key}", make) / output
