"""Modules that are extreme in one way. Each exports `f`, for which `f(5)` is known."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Shape:
    size: int
    text: Callable[[int], str]
    result: Callable[[int], int]


def _function(body: str, others: str = "") -> str:
    header = '(func (export "f") (param i32) (result i32) (local i32)'
    return f"(module {header} {body} local.get 1) {others})"


def _add(amount: int) -> str:
    return f"local.get 1 i32.const {amount} i32.add local.set 1\n"


def _branches(count: int) -> str:
    test = "local.get 0 i32.const {} i32.le_u if "
    return _function("".join(f"{test.format(n)}{_add(1)}end\n" for n in range(count)))


def _nested(opening: str, closing: str) -> Callable[[int], str]:
    return lambda depth: _function(f"{opening}\n" * depth + f"{_add(1)}{closing}\n" * depth)


def _functions(count: int) -> str:
    body = "(func (param i32) (result i32) local.get 0 i32.const {} i32.xor)\n"
    indices = " ".join(str(n + 1) for n in range(count))
    others = "".join(body.format(n) for n in range(count)) + f"(table funcref (elem {indices}))"
    call = f"local.get 0 i32.const {count - 1} call_indirect (param i32) (result i32) local.set 1"
    return _function(call, others)


def _table(count: int) -> str:
    labels = " ".join(map(str, range(count)))
    return _function(
        "block\n" * count + f"local.get 0 br_table {labels}\n" + f"end {_add(1)}" * count
    )


SHAPES = {
    "branches": Shape(20_000, _branches, lambda n: n - 5),
    "nested blocks": Shape(10_000, _nested("block local.get 0 i32.eqz br_if 0", "end"), int),
    "nested loops": Shape(10_000, _nested("loop", "local.get 0 i32.eqz br_if 0 end"), int),
    "functions": Shape(50_000, _functions, lambda n: 5 ^ (n - 1)),
    "br_table targets": Shape(10_000, _table, lambda n: n - 5),
}
