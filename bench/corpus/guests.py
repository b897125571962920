"""The libraries that are measured, each linked with its driver from `guests/`."""

from collections.abc import Sequence
from pathlib import Path

from toolchain import build, fetch
from toolchain.cache import ROOT, cached, digest, run
from toolchain.libraries import LIBRARIES

GUESTS = ROOT / "bench/guests"
CORPUS = ("zlib", "png", "jpeg", "expat", "vorbis", "lua", "lz4", "hunspell", "zstd", "sqlite")
# The compiler is not tuned on these. They show whether its gains are general.
HELD_OUT = ("brotli", "bzip2", "pcre2", "webp")
WARNINGS = ["-Wall", "-Wextra", "-Werror"]


def compile_object(target: build.Target, source: Path, *flags: str) -> Path:
    """`source` compiled alone. It may include the headers beside it, and those in the cache."""
    flags = ("-O2", "-g0", *WARNINGS, *flags)
    key = digest(target.key(), flags, source, *sorted(source.parent.glob("*.h")))
    directory = cached(
        f"bench/objects/{source.stem}-{key}",
        lambda out: run([*target.command(), *flags, "-c", source, "-o", out / "object.o"]),
    )
    return directory / "object.o"


def _driver(name: str) -> Path:
    return next(GUESTS.glob(f"{name}.c*"))


def wasm(library: str, compiler: str, driver: str | None = None, switches: bool = False) -> Path:
    """The module that every engine runs. It has no imports."""
    target = build.Target(compiler, switches=switches)
    no_wasi = compile_object(target, GUESTS / "no_wasi.c", "-std=c23")
    module = build.link(library, target, [_driver(driver or library)], [str(no_wasi)])
    is_legacy = compiler == "clang" and LIBRARIES[library]().uses_setjmp
    return _with_try_table(module) if is_legacy else module


def with_debug_information(library: str, compiler: str) -> Path:
    """A module as `wzc cc` builds it by default."""
    return build.link(library, build.Target(compiler, debug=True), [_driver(library)])


def _with_try_table(module: Path) -> Path:
    """clang 19 writes only the legacy exceptions, which Wasmtime lacks."""
    translate = [str(fetch.wasm_opt()), "-g", "--translate-to-exnref", str(module), "-o"]
    name = f"bench/translated/{module.stem}-{digest(module)}"
    return cached(name, lambda out: run([*translate, out / module.name])) / module.name


def native(library: str, compiler: str, flags: Sequence[str], driver: str | None = None) -> Path:
    """The same sources as `wasm`, linked natively with `flags`, which bring a `main`."""
    target = build.Target(compiler, wasm=False)
    return build.link(library, target, [_driver(driver or library)], flags)
