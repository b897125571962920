"""Each thing that is measured. Every experiment adds its figures to the results."""

import json
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from os import cpu_count, environ, sched_getaffinity
from pathlib import Path

from toolchain.cache import ROOT, Command, ToolError, run
from toolchain.libraries import LIBRARIES

from . import archives, drop_in, guests, timing
from .elf import code_bytes
from .engines import Cost, Engine, Host, Native, Wasm2c, Wzc, link_flags
from .programs import PROGRAMS, least_seconds
from .results import Results
from .shapes import SHAPES
from .timing import Effort, progress

SCANLINE_WIDTHS = (10, 30, 60, 120, 240, 480, 960, 1920)
SCANLINES = 20_000
# The columns that only some libraries have, as they are not built from the same sources and flags.
OTHER_BUILDS = ("debian", "switches")


@dataclass(frozen=True)
class Plan:
    host: Host
    engines: list[Engine]
    libraries: list[str]
    archives: list[str]
    effort: Effort
    scales: tuple[int, ...]
    # Of `OTHER_BUILDS`.
    builds: list[str]

    @property
    def sandboxes(self) -> list[Engine]:
        return [engine for engine in self.engines if not isinstance(engine, Native)]

    @property
    def ours(self) -> list[Wzc]:
        if found := [engine for engine in self.engines if isinstance(engine, Wzc)]:
            return found
        raise ToolError("this experiment needs the engine wzc")

    @property
    def wzc(self) -> Wzc:
        return self.ours[0]

    def workers(self, library: str) -> dict[str, Command]:
        return {engine.name: engine.worker(library) for engine in self.engines}


def _debian_workers(plan: Plan, library: str) -> dict[str, Command]:
    if "debian" not in plan.builds or library not in archives.ARCHIVES | archives.INTERPRETERS:
        return {}
    workers = archives.workers(library, plan.host, plan.ours)
    return {n.replace("native", "debian").replace("wzc", "x86-64"): w for n, w in workers.items()}


def run_time(plan: Plan, results: Results) -> None:
    for library in plan.libraries:
        debian = _debian_workers(plan, library)
        workers = plan.workers(library) | debian
        if "switches" in plan.builds and LIBRARIES[library]().switches:
            module = guests.wasm(library, plan.host.compiler, switches=True)
            workers["switches"] = plan.wzc.worker_for(module)
        times = timing.compare(library, workers, timing.RUN, plan.effort, apart=debian)
        results.run_nanoseconds[library] = times


def instructions(plan: Plan, results: Results) -> None:
    for library in plan.libraries:
        progress(f"counting {library}")
        workers = plan.workers(library)
        with ThreadPoolExecutor(cpu_count()) as pool:
            counts = pool.map(timing.count_instructions, workers.values())
            results.instructions[library] = dict(zip(workers, counts, strict=True))


def code_size(plan: Plan, results: Results) -> None:
    for library in plan.libraries:
        sizes = {e.name: float(code_bytes(e.code_file(library))) for e in plan.sandboxes}
        results.code_bytes[library] = sizes


def _compile(name: str, module: Path, engines: list[Engine], turns: int, results: Results) -> None:
    least: dict[str, Cost] = {}
    for engine in engines * turns:
        progress(f"compiling {name} with {engine.name}")
        for step, cost in engine.costs(module).items():
            column = engine.name if step == "compile" else f"{engine.name} {step}"
            least[column] = min(cost, least.get(column, cost))
    results.compile_cpu_seconds[name] = {n: cost.cpu_seconds for n, cost in least.items()}
    results.compile_peak_bytes[name] = {n: cost.peak_bytes for n, cost in least.items()}


def compile_time(plan: Plan, results: Results) -> None:
    for library in plan.libraries:
        module = guests.wasm(library, plan.host.compiler)
        _compile(library, module, plan.sandboxes, plan.effort.processes, results)


def large_programs(plan: Plan, results: Results) -> None:
    for name, make in PROGRAMS.items():
        program = make()
        runners = {e.name: e.runner(program.module, program.directory) for e in plan.engines}
        commands = {engine: runner for engine, runner in runners.items() if runner}
        start, whole = (
            least_seconds(name, commands, arguments, plan.host, plan.effort)
            for arguments in (program.start, program.work)
        )
        results.program_start_seconds[name] = start
        results.program_work_seconds[name] = {e: whole[e] - start[e] for e in commands}


def program_costs(plan: Plan, results: Results) -> None:
    engines = [engine for engine in plan.sandboxes if not isinstance(engine, Wasm2c)]
    for name, make in PROGRAMS.items():
        _compile(name, make().module, engines, plan.effort.processes, results)


def debug_files(plan: Plan, results: Results) -> None:
    for library in plan.libraries:
        progress(f"compiling {library} with -g")
        module = guests.with_debug_information(library, plan.host.compiler)
        with tempfile.TemporaryDirectory() as out:
            plain, debug = (
                plan.wzc.compile_cost(module, Path(out), min(plan.effort.processes, 3), *flags)
                for flags in ([], ["-g"])
            )
            run(["llvm-dwarfdump-19", "--verify", Path(out, "guest.so.debug")])
        results.debug_costs[library] = {
            "CPU seconds": plain.cpu_seconds,
            "with -g": debug.cpu_seconds,
            "ratio": debug.cpu_seconds / plain.cpu_seconds,
        }


def scaling(plan: Plan, results: Results) -> None:
    for name, shape in SHAPES.items():
        for size in (shape.size * scale for scale in plan.scales):
            row = f"{size:,} {name}"
            progress(f"compiling {row}")
            with tempfile.TemporaryDirectory() as directory:
                out = Path(directory)
                (out / "shape.wat").write_text(shape.text(size))
                cost = plan.wzc.compile_cost(out / "shape.wat", out, 1)
                result = run([plan.wzc.program, "run", "--invoke", "f", out / "guest.so", "5"])
            if int(result) != shape.result(size):
                raise ToolError(f"{row}: wzc gives {result.strip()}, not {shape.result(size)}")
            results.scaling[row] = {
                "CPU seconds": cost.cpu_seconds,
                "peak MB": cost.peak_bytes / 1e6,
            }


def calls(plan: Plan, results: Results) -> None:
    workers = plan.workers("zlib")
    results.call_nanoseconds["add"] = timing.compare("calls", workers, timing.CALL, plan.effort)


def instances(plan: Plan, results: Results) -> None:
    workers = {e.name: e.worker("zlib") for e in plan.sandboxes}
    times = timing.compare("instances", workers, timing.INSTANTIATE, plan.effort)
    results.instantiate_nanoseconds["zlib"] = times


def scanlines(plan: Plan, results: Results) -> None:
    wzc, host, source, lines = plan.wzc, plan.host, "scanlines.c", f"-DSCANLINES={SCANLINES}"
    worker, module = host.object("worker.c"), guests.wasm("jpeg", host.compiler, "scanlines")
    native = [worker, host.object(source, lines, "-DNATIVE")]
    transition = guests.compile_object(host.target, ROOT / "bench/benches/runtime/heavy.S")
    heavy = [str(transition), *wzc.host_inputs(source, module, lines, "-DHEAVYWEIGHT")]
    programs = {
        "native": guests.native("jpeg", host.compiler, native, "scanlines"),
        "wzc": host.link(worker, *wzc.host_inputs(source, module, lines)),
        "heavyweight": host.link(worker, *heavy),
    }
    if len(sched_getaffinity(0)) > 1:
        library = guests.native("jpeg", host.compiler, ["-shared", "-Wl,-Bsymbolic"], "scanlines")
        caller = host.object(source, lines, f'-DPROCESS="{library}"', f"-I{wzc.sdk}/include")
        runtime = [str(wzc.sdk / "lib/libwzc_process.a"), *link_flags(wzc.sdk, "wzc"), "-lgcc_s"]
        programs["process"] = host.link(worker, caller, *runtime)
    for width in SCANLINE_WIDTHS:
        workers: dict[str, Command] = {name: [p, str(width)] for name, p in programs.items()}
        row = f"{width} pixels"
        times = timing.compare(row, workers, timing.RUN, plan.effort)
        results.scanline_nanoseconds[row] = {name: t / SCANLINES for name, t in times.items()}


def archive_run_time(plan: Plan, results: Results) -> None:
    for library in plan.archives:
        workers = archives.workers(library, plan.host, plan.ours)
        times = timing.compare(library, workers, timing.RUN, plan.effort)
        results.archive_nanoseconds[library] = times


def archive_costs(plan: Plan, results: Results) -> None:
    wzc = plan.wzc
    for library in plan.archives:
        progress(f"compiling the archive of {library}")
        guest = archives.guest(library, wzc)
        with tempfile.TemporaryDirectory() as out:
            cost = wzc.compile_cost(guest, Path(out), min(plan.effort.processes, 3))
        megabytes = code_bytes(guest) / 1e6
        results.archive_costs[library] = {
            "MB of code": megabytes,
            "MB compiled": code_bytes(wzc.compiled(guest) / "guest.so") / 1e6,
            "CPU seconds for each MB": cost.cpu_seconds / megabytes,
            "peak MB for each MB": cost.peak_bytes / 1e6 / megabytes,
        }
    workers = {
        "Wasm": wzc.worker("lz4"),
        "x86-64": archives.workers("lz4", plan.host, [wzc])[wzc.name],
    }
    times = timing.compare("calls", workers, timing.CALL, plan.effort)
    results.guest_call_nanoseconds["add"] = times


def git(plan: Plan, results: Results) -> None:
    results.git_nanoseconds = drop_in.git_times(plan.wzc, plan.effort)


def criterion(plan: Plan, results: Results) -> None:
    progress("running cargo bench\n")
    with tempfile.TemporaryDirectory() as home:
        command = ["cargo", "bench", "--package", "wzc-bench"]
        environment = {**environ, "CRITERION_HOME": home}
        if subprocess.run(command, cwd=ROOT, env=environment, stdout=2, check=False).returncode:
            raise ToolError("cargo bench failed")
        for estimates in sorted(Path(home).rglob("new/estimates.json")):
            name = json.loads(estimates.with_name("benchmark.json").read_text())["full_id"]
            median = json.loads(estimates.read_text())["median"]["point_estimate"]
            results.criterion_nanoseconds[name] = {"median": median}


EXPERIMENTS: dict[str, Callable[[Plan, Results], None]] = {
    "run": run_time,
    "instructions": instructions,
    "size": code_size,
    "compile": compile_time,
    "programs": large_programs,
    "program-costs": program_costs,
    "debug-files": debug_files,
    "scaling": scaling,
    "calls": calls,
    "instances": instances,
    "scanlines": scanlines,
    "criterion": criterion,
    "archives": archive_run_time,
    "archive-costs": archive_costs,
    "git": git,
}
# These need none of the libraries that are built from source for every engine.
SELF_CONTAINED = {
    "programs",
    "program-costs",
    "debug-files",
    "scaling",
    "archives",
    "archive-costs",
    "git",
}
