"""Turns a library into a worker process for each engine. See workers/worker.c."""

import json
import os
import re
import shlex
import shutil
import tempfile
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from pathlib import Path

from toolchain import build, fetch
from toolchain.cache import ROOT, Command, ToolError, cached, digest, run

from . import guests

WORKERS = ROOT / "bench/workers"


@dataclass(frozen=True, order=True)
class Cost:
    """What one command took."""

    cpu_seconds: float
    peak_bytes: int


def link_flags(prefix: Path, library: str) -> list[str]:
    """Flags that link the shared `library` from `prefix/lib`, and find it there again."""
    return [f"-L{prefix}/lib", f"-l{library}", f"-Wl,-rpath,{prefix}/lib"]


@dataclass(frozen=True)
class Host:
    """Builds the native programs of `workers/`."""

    compiler: str

    @property
    def target(self) -> build.Target:
        return build.Target(self.compiler, wasm=False)

    def object(self, source: str, *flags: str) -> str:
        return str(guests.compile_object(self.target, WORKERS / source, *flags))

    def link(self, *inputs: str | Path) -> Path:
        """Links `inputs`, whose paths in the cache stand for their contents."""
        command = [*self.target.command(), "-O2", *map(str, inputs), "-lm", "-o"]
        name = f"bench/programs/{digest(command)}"
        return cached(name, lambda out: run([*command, out / "program"])) / "program"

    def measure(self, command: Command, repeats: int = 1) -> Cost:
        """The cheapest of several runs of `command`."""
        program = self.link(self.object("measure.c"))
        outputs = [run([program, *command]).split() for _ in range(repeats)]
        return min(Cost(float(seconds), int(size)) for seconds, size in outputs)


class Engine(ABC):
    """One column of the results."""

    def __init__(self, name: str, description: str, host: Host):
        self.name = name
        self.description = description
        self.host = host

    def module(self, library: str) -> Path:
        return guests.wasm(library, self.host.compiler)

    @abstractmethod
    def worker(self, library: str) -> Command:
        """Builds what is not cached, and returns the command that starts a worker."""

    @abstractmethod
    def code_file(self, library: str) -> Path:
        """The ELF file with the library's machine code."""

    def costs(self, module: Path) -> dict[str, Cost]:
        """What each step from Wasm to machine code takes."""
        return {}

    def runner(self, module: Path, root: Path) -> Command | None:
        """What runs a WASI command that has been compiled, if the engine has WASI here."""
        return None


class Native(Engine):
    def __init__(self, host: Host):
        super().__init__("native", f"{build.compiler_version(host.compiler)}, -O2", host)

    def worker(self, library: str) -> Command:
        return [self.code_file(library)]

    def code_file(self, library: str) -> Path:
        main = [self.host.object("worker.c"), self.host.object("native.c")]
        return guests.native(library, self.host.compiler, main)


class Wasmtime(Engine):
    def __init__(self, host: Host):
        super().__init__("wasmtime", f"Wasmtime {fetch.WASMTIME_VERSION}, its defaults", host)

    def _program(self, source: str, *objects: str) -> Path:
        main = self.host.object(source, f"-isystem{fetch.wasmtime()}/include")
        return self.host.link(main, *objects, *link_flags(fetch.wasmtime(), "wasmtime"))

    def _compile(self, module: Path, out: Path) -> Command:
        return [self._program("wasmtime_compile.c"), module, out / "guest.cwasm"]

    def _compiled(self, module: Path) -> Path:
        name = f"bench/wasmtime/{module.stem}-{digest(self.description, cpu_name(), module)}"
        return cached(name, lambda out: run(self._compile(module, out))) / "guest.cwasm"

    def worker(self, library: str) -> Command:
        return [self._program("wasmtime.c", self.host.object("worker.c")), self.code_file(library)]

    def code_file(self, library: str) -> Path:
        return self._compiled(self.module(library))

    def costs(self, module: Path) -> dict[str, Cost]:
        with tempfile.TemporaryDirectory() as out:
            return {"compile": self.host.measure(self._compile(module, Path(out)))}

    def runner(self, module: Path, root: Path) -> Command:
        return [self._program("wasmtime_run.c"), self._compiled(module), root]


class Wasm2c(Engine):
    def __init__(self, host: Host, segue: bool):
        cpu = "-mcpu=x86_64_v3" if host.compiler == "zig" else "-march=x86-64-v3"
        self.flags = [cpu, "-frounding-math", "-fno-optimize-sibling-calls", "-fomit-frame-pointer"]
        if segue:
            self.flags += ["-DWASM_RT_USE_SEGUE=1", "-DWASM_RT_SEGUE_FREE_SEGMENT=1", "-mfsgsbase"]
        description = f"wasm2c {fetch.WABT_VERSION}, -O2 {' '.join(self.flags)}"
        super().__init__("wasm2c-segue" if segue else "wasm2c", description, host)

    def _include_flags(self) -> list[str]:
        return [*self.flags, f"-isystem{fetch.wabt()}/include", f"-idirafter{fetch.simde()}"]

    def _command(self) -> list[str]:
        return [*self.host.target.command(), "-O2", "-g0", "-w", *self._include_flags()]

    def _translated(self, module: Path) -> Path:
        def make(out: Path) -> None:
            wasm2c = [fetch.wabt() / "bin/wasm2c", "--enable-exceptions", "--module-name=guest"]
            steps = [
                self.host.measure([*map(str, wasm2c), module, "-o", out / "guest.c"]),
                self.host.measure([*self._command(), "-c", out / "guest.c", "-o", out / "guest.o"]),
            ]
            cost = Cost(sum(s.cpu_seconds for s in steps), max(s.peak_bytes for s in steps))
            (out / "cost.json").write_text(json.dumps(asdict(cost)))

        return cached(f"bench/{self.name}/{module.stem}-{digest(self._command(), module)}", make)

    def worker(self, library: str) -> Command:
        sources = sorted((fetch.wabt() / "share/wabt/wasm2c").glob("*.c"))
        runtime = cached(
            f"bench/{self.name}/runtime-{digest(self._command())}",
            lambda out: build.compile_files(self._command(), sources, out),
        )
        translated = self._translated(self.module(library))
        glue = self.host.object("wasm2c.c", *self._include_flags(), f"-isystem{translated}")
        objects = [translated / "guest.o", *sorted(runtime.glob("*.o"))]
        return [self.host.link(self.host.object("worker.c"), glue, *objects)]

    def code_file(self, library: str) -> Path:
        return self._translated(self.module(library)) / "guest.o"

    def costs(self, module: Path) -> dict[str, Cost]:
        """As measured when the library was built, since that takes minutes."""
        recorded = json.loads((self._translated(module) / "cost.json").read_text())
        return {"compile": Cost(**recorded)}


class Wzc(Engine):
    """`setting` is a command line without `compile`: `[NAME=VALUE...] PROGRAM [FLAG...]`."""

    def __init__(self, name: str, setting: str, host: Host):
        words = shlex.split(setting)
        self.environment = []
        while words and re.match(r"\w+=", words[0]):
            self.environment.append(words.pop(0))
        program = shutil.which(words[0]) if words else None
        if not program:
            raise ToolError(f"--wzc '{setting}' does not name a program")
        self.program, self.flags = Path(program).resolve(), words[1:]
        if not any(flag.startswith("--cpu") for flag in self.flags):
            self.flags += ["--cpu", "native"]
        shown = os.path.relpath(self.program, ROOT)
        super().__init__(name, shlex.join([*self.environment, shown, *self.flags]), host)

    @cached_property
    def version(self) -> str:
        return digest(self.program)

    @property
    def sdk(self) -> Path:
        # A debug build of wzc obeys this; a release build always gives the optimised runtime.
        optimized = os.environ.get("WZC_OPTIMIZED_SDK")
        name = f"bench/wzc/sdk-{digest(self.version, optimized)}"
        return cached(name, lambda out: run([self.program, "sdk", out]))

    def _compile(self, module: Path, out: Path) -> Command:
        command = ["env", *self.environment, str(self.program), "compile", *self.flags]
        return [*command, module, "--name", "guest", "-o", out / "guest.so"]

    def compiled(self, module: Path) -> Path:
        """A directory with `guest.so` and `guest.wzc.h`."""
        key = digest(self.version, self.environment, self.flags, cpu_name(), module)
        name = f"bench/wzc/{module.stem}-{key}"
        return cached(name, lambda out: run(self._compile(module, out)))

    def host_inputs(self, source: str, module: Path, *flags: str) -> list[str]:
        """What to link for a host program of `workers/` that calls `module`."""
        compiled = self.compiled(module)
        main = self.host.object(source, f"-I{compiled}", f"-I{self.sdk}/include", *flags)
        shared = [str(compiled / "guest.so"), f"-Wl,-rpath,{compiled}"]
        return [main, *shared, *link_flags(self.sdk, "wzc")]

    def worker(self, library: str) -> Command:
        return self.worker_for(self.module(library))

    def worker_for(self, guest: Path) -> Command:
        return [self.host.link(self.host.object("worker.c"), *self.host_inputs("wzc.c", guest))]

    def code_file(self, library: str) -> Path:
        return self.compiled(self.module(library)) / "guest.so"

    def compile_cost(self, module: Path, out: Path, repeats: int, *flags: str) -> Cost:
        """Leaves `guest.so` in `out`."""
        return self.host.measure([*self._compile(module, out), *flags], repeats)

    def costs(self, module: Path) -> dict[str, Cost]:
        with tempfile.TemporaryDirectory() as out:
            compiling = self.compile_cost(module, Path(out), 1)
            # It is short, so one reading would be mostly noise.
            verify: Command = [self.program, "verify", Path(out, "guest.so")]
            verifying = min(self.host.measure(verify) for _ in range(5))
        return {"compile": compiling, "verify": verifying}

    def runner(self, module: Path, root: Path) -> Command:
        flags = ["--trap-unknown-imports", f"--read-only-dir={root}::/"]
        return [self.program, "run", *flags, self.compiled(module) / "guest.so"]


@cache
def cpu_name() -> str:
    """This machine's processor."""
    match = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return match[1] if match else "unknown"
