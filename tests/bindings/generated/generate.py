"""usage: generate.py guest|host SEED

Writes a random library, or a host for its bindings. Each function is called directly and through a
pointer, and its type is a callback's. Both sides compare what they get with the same constants.
"""

import random
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from random_types import ENUMS, SCALARS, Scalar, leaves, record

RECORDS, FUNCTIONS = 14, 24


@dataclass
class Value:
    name: str
    type: object
    leaves: list


@dataclass
class Function:
    name: str
    result: Value | None
    params: list
    further: list | None  # the arguments for `...`
    is_inline: bool

    def values(self):
        return [*self.params, *(self.further or []), *([self.result] if self.result else [])]

    def declarator(self, name):
        params = [f"{it.type.name} {it.name}" for it in self.params]
        params += [] if self.further is None else ["..."]
        return f"{self.result.type.name if self.result else 'void'} {name}({', '.join(params) or 'void'})"


def library(rng):
    records = []
    while len(records) < RECORDS:
        made = record(rng, f"r{len(records)}", records)
        records += [made] if len(leaves(rng, made)) < 20 else []

    def value(name, share_of_records):
        chosen = rng.choice(records if rng.random() < share_of_records else SCALARS)
        return Value(name, chosen, leaves(rng, chosen))

    functions = []
    for index in range(FUNCTIONS):
        share = rng.choice([0.1, 0.5, 0.9])
        params = [value(f"p{at}", share) for at in range(rng.choice([0, 1, 2, 3, 5, 8, 12]))]
        further = None
        if rng.random() < 0.25:
            params.append(Value("last", SCALARS[6], leaves(rng, SCALARS[6])))
            further = [value(f"v{at}", 0) for at in range(rng.choice([0, 2, 5, 18]))]
        result = value("result", 0.6) if rng.random() < 0.9 else None
        is_inline = further is None and rng.random() < 0.2
        functions.append(Function(f"f{index}", result, params, further, is_inline))
    return records, functions


def guest_constant(leaf):
    return f"({leaf.scalar.name}){leaf.value}"


def guest_sets(value):
    stores = "".join(f" {value.name}{it.path} = {guest_constant(it)};" for it in value.leaves)
    return f"  {value.type.name} {value.name};{stores}\n"


def guest_checks(value):
    return "".join(
        f"  EXPECT({value.name}{it.path} == {guest_constant(it)});\n" for it in value.leaves
    )


def guest_body(function):
    body = "  calls++;\n" + "".join(map(guest_checks, function.params))
    if function.further is not None:
        body += "  va_list list;\n  va_start(list, last);\n"
        for value in function.further:
            promoted = "int" if value.type.bits < 31 else value.type.name.replace("float", "double")
            body += f"  {value.type.name} {value.name} = va_arg(list, {promoted});\n{guest_checks(value)}"
    if function.result:
        body += f"{guest_sets(function.result)}  return result;\n"
    return f"{function.declarator(function.name)} {{\n{body}}}\n"


def write_guest(records, functions):
    header = f"#include <stdarg.h>\n#include <stddef.h>\n{ENUMS}extern int calls;\nextern const char *wrong;\n"
    header += "#define EXPECT(it) if (!(it)) wrong = #it\n"
    source = '#include "random.h"\nint calls;\nconst char *wrong;\n'
    for each in records:
        header += f"typedef {each.body()} {each.name};\nvoid probe_{each.name}({each.name} it);\n"
        source += f"void probe_{each.name}({each.name} it) {{}}\n"
    for function in functions:
        name = function.name
        declared = f"{function.declarator(name)};\n"
        header += f"static inline {guest_body(function)}" if function.is_inline else declared
        header += f"typedef {function.declarator(f'(*{name}_type)')};\n"
        header += f"extern {name}_type {name}_pointer;\nvoid {name}_back({name}_type);\n"
        source += "" if function.is_inline else guest_body(function)
        given = function.params + (function.further or [])
        call = f"callback({', '.join(it.name for it in given)});\n"
        if function.result:
            call = f"{function.result.type.name} result = {call}{guest_checks(function.result)}"
        source += (
            f"{name}_type {name}_pointer = {name};\nvoid {name}_back({name}_type callback) {{\n"
        )
        source += f"{''.join(map(guest_sets, given))}  {call}}}\n"
    Path("random.h").write_text(header)
    Path("random.c").write_text(source)


class HostWriter:
    def __init__(self, records):
        self.bindings = Path("sample.wzc.hpp").read_text()
        self.forms = {each.name: self.form_of(each.name) for each in records}

    def form_of(self, name):
        """How the bindings pass a struct. Whether that is right shows in the values."""
        if self.is_listed(f"probe_{name}"):
            return "left out"
        found = re.search(rf"> try_probe_{name}\((.*?)\)", self.bindings)
        return "absent" if not found[1] else "pointer" if f" {name}>" in found[1] else "number"

    def is_listed(self, text):
        return f"//   {text}\n" in self.bindings

    def has_pointer(self, function):
        return not self.is_listed(f"the type of the function pointer in {function.name}_type")

    def form(self, value):
        if value is None:
            return "absent"
        return "number" if isinstance(value.type, Scalar) else self.forms[value.type.name]

    def constant(self, leaf):
        if leaf.scalar.kind == "pointer":
            return f"box.pointer<const char>({leaf.value})"
        return f"static_cast<{leaf.scalar.host}>({leaf.value})"

    def stores(self, value):
        places = ((it.path.replace(".", "->"), self.constant(it)) for it in value.leaves)
        return "".join(f"    {value.name}{path} = {constant};\n" for path, constant in places)

    def checks(self, value):
        text = ""
        for leaf in value.leaves:
            is_place = self.form(value) == "pointer"
            got = f"{value.name}{leaf.path.replace('.', '->')}.read()" if is_place else value.name
            plain = "address().unchecked" if leaf.scalar.kind == "pointer" else "unchecked"
            expected = leaf.value if leaf.scalar.kind == "pointer" else self.constant(leaf)
            text += f"    CHECK({got}.{plain}() == {expected});\n"
        return text

    def calls(self, function):
        text, arguments, result = "", [], function.result
        for value in function.params + (function.further or []):
            if self.form(value) == "pointer":
                text += f"    auto {value.name} = box.alloc<lib::{value.type.name}>();\n{self.stores(value)}"
                arguments.append(value.name)
            elif self.form(value) == "number":
                arguments += map(self.constant, value.leaves)
        start, end = "", ""
        if self.form(result) == "pointer":
            start, arguments = (
                f"auto result = box.alloc<lib::{result.type.name}>();\n    ",
                ["result", *arguments],
            )
        elif self.form(result) == "number":
            start = "auto result = "
        end = self.checks(result) if result else ""
        packed = arguments
        if function.further is not None:
            fixed = len(arguments) - len(function.further)
            packed = [*arguments[:fixed], f"box.pack({', '.join(arguments[fixed:])})"]
        through = ", ".join([f"box.{function.name}_pointer()", *packed])
        direct = f"{function.name}({', '.join(arguments)})"
        for call in [direct, f"call({through})"][: 1 + self.has_pointer(function)]:
            text += f"    {{\n    {start}box.{call};\n{end}    }}\n"
        return text

    def callback(self, function):
        result = function.result
        names = [it.name for it in function.params if self.form(it) != "absent"]
        body = "    callbacks++;\n" + "".join(map(self.checks, function.params))
        if function.further is not None:
            names.append("list")
            body += "    [[maybe_unused]] auto each = box.arguments(list);\n"
            for value in function.further:
                body += f"    auto {value.name} = each.template next<{value.type.host}>();\n{self.checks(value)}"
        if self.form(result) == "pointer":
            names, body = ["result", *names], body + self.stores(result)
        elif self.form(result) == "number":
            body += f"    return {self.constant(result.leaves[0])};\n"
        params = ", ".join(f"[[maybe_unused]] auto {it}" for it in names)
        name = function.name
        return f"    box.{name}_back(box.callback<lib::{name}_type>([&]({params}) {{\n{body}    }}));\n"

    def write(self, functions):
        bound = [it for it in functions if not self.is_listed(it.name)]
        pointers = sum(map(self.has_pointer, bound))
        text = "#include <expect.hpp>\n#include <sample.wzc.hpp>\nnamespace lib = wzc::guest::sample;\n"
        text += "int main() {\n  lib::sandbox box;\n  int callbacks = 0;\n"
        for function in bound:
            text += f"  {{\n{self.calls(function)}  }}\n"
            text += self.callback(function) if self.has_pointer(function) else ""
            text += f"""  if (auto it = box.wrong().read(); !it.is_null()) {{
    FAIL("in {function.name}, the guest finds false: %s", it.read_string(999).unchecked().c_str());\n  }}\n"""
        text += f"  CHECK(callbacks == {pointers} && box.calls().unchecked() == {len(bound) + pointers});\n}}\n"
        Path("host.cpp").write_text(text)
        numbers = sum(len(value.leaves) for it in bound for value in it.values())
        print(f"{len(bound)} functions, {pointers} pointers and callbacks, {numbers} numbers")
        assert pointers > 0


side, seed = sys.argv[1:]
records, functions = library(random.Random(int(seed)))
if side == "guest":
    write_guest(records, functions)
else:
    HostWriter(records).write(functions)
