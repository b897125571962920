"""Debian's static archives, each linked with its driver natively and as an x86-64 guest."""

from pathlib import Path

from toolchain.cache import Command, ToolError, cached, digest, run

from . import dav1d
from .engines import Host, Wzc
from .guests import GUESTS, WARNINGS

# What each driver links.
ARCHIVES = {
    "jpeg": ["libjpeg.a"],
    "zstd": ["libzstd.a"],
    "lz4": ["liblz4.a"],
    "deflate": ["libdeflate.a"],
    "xxhash": ["libxxhash.a"],
    "zlib": ["libz.a"],
    "png": ["libpng.a", "libz.a"],
    "expat": ["libexpat.a"],
    "sodium": ["libsodium.a"],
    "sqlite": ["libsqlite3.a"],
}
# Only for the table of all engines.
INTERPRETERS = {"lua": ["liblua5.4.a"]}
# Reported apart, as the target is for those above.
HARD_ARCHIVES = {"crypto": ["libcrypto.a"], "dav1d": []}


def _installed(archive: str) -> Path:
    path = Path(run(["gcc", f"-print-file-name={archive}"]).strip())
    if not path.is_absolute():
        raise ToolError(f"{archive} is not installed: docs/benchmarks.md lists the packages")
    return path


def _inputs(library: str) -> list[Path]:
    """The same object and archives go into both programs."""
    source = GUESTS / f"{library}.c"
    command = ["gcc", "-O2", "-DFROM_ARCHIVE", *WARNINGS, "-c", str(source)]
    archives = [*map(_installed, (ARCHIVES | INTERPRETERS | HARD_ARCHIVES)[library])]
    if library == "lua":
        command.append("-I/usr/include/lua5.4")
    if library == "dav1d":
        command += [f"-I{dav1d.prefix()}/include", f"-Wa,-I{dav1d.streams()}"]
        archives.append(dav1d.prefix() / "lib/libdav1d.a")
    name = f"bench/drivers/{library}-{digest(command, source, *sorted(GUESTS.glob('*.h')))}"
    built = cached(name, lambda out: run([*command, "-o", out / "driver.o"]))
    return [built / "driver.o", *archives]


def guest(library: str, wzc: Wzc) -> Path:
    """What `wzc compile` takes."""
    inputs, exports = _inputs(library), GUESTS / "archives/exports.h"
    command: Command = [wzc.program, "cc", "--guest=x86-64", f"--export-header={exports}", *inputs]
    name = f"bench/x86-64/{library}-{digest(wzc.version, exports, *inputs)}"
    return cached(name, lambda out: run([*command, "-o", out / library])) / library


def workers(library: str, host: Host, ours: list[Wzc]) -> dict[str, Command]:
    native = host.link(host.object("worker.c"), host.object("native.c"), *_inputs(library))
    return {"native": [native]} | {wzc.name: wzc.worker_for(guest(library, wzc)) for wzc in ours}
