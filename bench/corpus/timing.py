"""Times workers against each other."""

import os
import random
import re
import subprocess
import sys
from collections.abc import Container, Mapping
from contextlib import ExitStack
from dataclasses import dataclass

from toolchain.cache import Command, ToolError

RUN, CALL, INSTANTIATE = "r", "c", "i"


@dataclass(frozen=True)
class Effort:
    """Each worker is started `processes` times, and each time does `rounds` operations."""

    processes: int
    rounds: int


def progress(text: str) -> None:
    """Shows what is going on, on one line of a terminal."""
    if sys.stderr.isatty():
        print(f"\r\033[K{text}", end="", file=sys.stderr, flush=True)
    elif text:
        print(text, file=sys.stderr, flush=True)


class Worker:
    """A process that speaks the protocol of workers/worker.c."""

    def __init__(self, name: str, command: Command, stack: ExitStack):
        self.name = name
        pipe = subprocess.PIPE
        self.process = stack.enter_context(
            subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)
        )
        stack.callback(self.process.kill)
        self._answer()
        os.sched_setaffinity(self.process.pid, {max(os.sched_getaffinity(0))})

    def _answer(self) -> list[str]:
        assert self.process.stdout
        line: str = self.process.stdout.readline()
        if not line:
            raise ToolError(f"{self.name} ended with status {self.process.wait()}")
        return line.split()

    def do(self, operation: str) -> tuple[str, float]:
        """The operation's checksum, and its nanoseconds."""
        print(operation, end="", file=self.process.stdin, flush=True)
        checksum, nanoseconds = self._answer()
        return checksum, float(nanoseconds)


def count_instructions(command: Command) -> float:
    """How many instructions one run takes, by valgrind. Unlike its time, that repeats exactly."""

    def total(operations: str) -> int:
        tool = [
            "valgrind",
            "--tool=cachegrind",
            "--cache-sim=no",
            "--cachegrind-out-file=/dev/null",
        ]
        result = subprocess.run(
            [*tool, *command], input=operations, capture_output=True, text=True, check=False
        )
        count = re.search(r"I +refs: +([\d,]+)", result.stderr)
        if result.returncode or not count:
            raise ToolError(f"valgrind failed on {command[0]}\n{result.stderr}")
        return int(count[1].replace(",", ""))

    return total(RUN) - total("")


def compare(
    what: str,
    commands: Mapping[str, Command],
    operation: str,
    effort: Effort,
    apart: Container[str] = (),
) -> dict[str, float]:
    """Each worker's least nanoseconds. They take turns on one core, and must agree.

    Those that are `apart` have another version of the library, and agree only with one another.
    """
    best = dict.fromkeys(commands, float("inf"))
    firsts: dict[bool, tuple[str, str]] = {}
    for process in range(effort.processes):
        progress(f"timing {what}, process {process + 1} of {effort.processes}")
        with ExitStack() as stack:
            workers = {n: Worker(f"{what} on {n}", c, stack) for n, c in commands.items()}
            for _ in range(effort.rounds):
                for name in random.sample(list(workers), len(workers)):
                    checksum, nanoseconds = workers[name].do(operation)
                    first = firsts.setdefault(name in apart, (name, checksum))
                    if checksum != first[1]:
                        raise ToolError(
                            f"{what}: {name} gives checksum {checksum}, {first[0]} {first[1]}"
                        )
                    best[name] = min(best[name], nanoseconds)
    return best
