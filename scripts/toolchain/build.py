"""Compiles and links libraries, as Wasm or natively. Every step is cached."""

import os
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from . import fetch
from .cache import ToolError, cached, digest, run
from .libraries import GUEST, LIBRARIES, Library

COMPILERS = ("zig", "clang")
CLANG_PACKAGES = (
    "clang-19 lld-19 wasi-libc libclang-rt-19-dev-wasm32 "
    "libc++-19-dev-wasm32 libc++abi-19-dev-wasm32"
)
WASM_FEATURES = ["-msimd128", "-mbulk-memory", "-mnontrapping-fptoint", "-msign-ext"]


def has_clang() -> bool:
    """Whether clang 19 is installed with a C library for Wasm."""
    return bool(shutil.which("clang-19")) and Path("/usr/lib/wasm32-wasi/libc.a").exists()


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

    def command(self, cxx: bool = False) -> list[str]:
        """The compiler, with the flags that select the machine."""
        if self.compiler == "zig":
            triple = "wasm32-wasi" if self.wasm else "x86_64-linux-gnu"
            return [str(fetch.zig()), "c++" if cxx else "cc", "-target", triple]
        if not has_clang():
            raise ToolError(f"building with clang needs these Debian packages: {CLANG_PACKAGES}")
        return ["clang++-19" if cxx else "clang-19", *["--target=wasm32-wasi"] * self.wasm]

    def flags(self, library: Library) -> list[str]:
        """The flags for compiling `library`, or a file that uses it."""
        flags = ["-O2", "-DNDEBUG", *library.flags]
        flags += ["-g", "-fdebug-macro"] if self.debug else ["-g0"]
        if not self.wasm:
            # Wasm never fuses a multiplication with an addition. zig keeps frame pointers.
            return [*flags, "-ffp-contract=off", "-fomit-frame-pointer", *library.native_flags]
        flags += [*WASM_FEATURES, *library.wasm_flags]
        if library.uses_setjmp:
            # zig has a setjmp, but only in a second build of its whole C library.
            flags += ["-mllvm", "-wasm-enable-sjlj", f"-I{GUEST}/sjlj"]
        if library.uses_setjmp and self.compiler == "zig":
            legacy = str(self.legacy_exceptions).lower()
            flags += ["-mexception-handling", "-mllvm", f"-wasm-use-legacy-eh={legacy}"]
        return flags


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
    sources = list(library.sources)
    if target.wasm and library.uses_setjmp:
        sources.append(GUEST / "sjlj/runtime.c")
        sources += [GUEST / "sjlj/tag.c"] * (target.compiler == "zig")
    command = [*target.command(library.is_cxx), "-w", *target.flags(library)]
    # Checkouts that share a cache differ in where they keep `GUEST`.
    recipe = repr((command, sources)).replace(str(GUEST), "")
    key = digest(recipe, *sorted(GUEST.rglob("*.[ch]")))
    directory = cached(f"objects/{name}-{key}", lambda out: compile_files(command, sources, out))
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
    compiler = target.command(library.is_cxx)
    output = f"{name}.wasm" if target.wasm else name

    def make(out: Path) -> None:
        own = compile_files([*compiler, *target.flags(library)], sources, out)
        # Given -O, clang would run whatever wasm-opt it finds. Without it, zig would link a
        # C library that was built for debugging.
        command = [*compiler, "-O2" if target.compiler == "zig" else "-fuse-ld=lld"]
        command += [*map(str, [*inputs, *own]), "-lm", *link_flags]
        if target.wasm:
            command += ["-mexec-model=reactor", "-Wl,-z,stack-size=1048576"]
        if target.wasm and target.compiler == "clang":
            command += ["-Wl,--stack-first", *["-Wl,--strip-debug"] * (not target.debug)]
        run([*command, "-o", out / output])
        only_legacy = target.wasm and target.compiler == "clang" and library.uses_setjmp
        if only_legacy and not target.legacy_exceptions:
            run([fetch.wasm_opt(), "-g", "--translate-to-exnref", out / output, "-o", out / output])

    headers = sorted({header for source in sources for header in source.parent.glob("*.h")})
    key = digest(inputs[0].parent.name, target, list(link_flags), *sources, *headers)
    return cached(f"linked/{name}-{key}", make) / output
