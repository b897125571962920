"""Random types of C, and values for the numbers in them."""

import os
from dataclasses import dataclass, field
from itertools import chain

LONG = 32 if os.environ["WZC_GUEST"] == "wasm32" else 64


@dataclass
class Scalar:
    name: str
    bits: int
    kind: str  # signed, unsigned, float or pointer
    host: str

    def value(self, rng, bits=None):
        bits = bits or self.bits
        if self.kind == "float":
            return repr(rng.randrange(-(1 << 20), 1 << 20) / 64)
        low, high = 0, (1 << bits) - 1
        if self.kind == "signed":
            low, high = -(1 << bits - 1), high >> 1
        number = rng.choice([low, high, rng.randint(low, high), rng.randint(low, high)])
        return f"({number + 1}LL - 1)" if number < 0 else f"{number}ULL"


ENUMS = """\
enum small { SMALL = 1, SMALL_MOST = 0x7fffffff };
enum negative { NEGATIVE = -0x7fffffff - 1 };
enum __attribute__((packed)) tiny { TINY = 255 };
enum wide { WIDE = -0x7fffffffffffffffLL - 1 };
"""
INTEGERS = [
    Scalar("_Bool", 1, "unsigned", "bool"),
    Scalar("char", 8, "signed", "char"),
    Scalar("signed char", 8, "signed", "int8_t"),
    Scalar("unsigned char", 8, "unsigned", "uint8_t"),
    Scalar("short", 16, "signed", "int16_t"),
    Scalar("unsigned short", 16, "unsigned", "uint16_t"),
    Scalar("int", 32, "signed", "int32_t"),
    Scalar("unsigned", 32, "unsigned", "uint32_t"),
    Scalar("long", LONG, "signed", "lib::long_t"),
    Scalar("size_t", LONG, "unsigned", "lib::ulong_t"),
    Scalar("long long", 64, "signed", "long long"),
    Scalar("unsigned long long", 64, "unsigned", "unsigned long long"),
    Scalar("enum small", 31, "unsigned", "uint32_t"),
    Scalar("enum negative", 32, "signed", "int32_t"),
    Scalar("enum tiny", 8, "unsigned", "uint8_t"),
    Scalar("enum wide", 64, "signed", "long long"),
]
FLOATS = [Scalar("float", 32, "float", "float"), Scalar("double", 64, "float", "double")]
SCALARS = (
    INTEGERS + 4 * FLOATS + 2 * [Scalar("const char *", 31, "pointer", "lib::ptr<const char>")]
)


@dataclass
class Member:
    name: str  # empty for padding, and for a struct or union whose members are its parent's
    type: object
    lengths: list = field(default_factory=list)
    bits: int | None = None

    def declaration(self):
        spelled = self.type.name or self.type.body()
        width = "" if self.bits is None else f" : {self.bits}"
        return f"{spelled} {self.name}{''.join(f'[{it}]' for it in self.lengths)}{width};"


@dataclass
class Record:
    name: str
    keyword: str
    attribute: str
    members: list

    def body(self):
        members = " ".join(it.declaration() for it in self.members)
        return f"{self.keyword} {self.attribute} {{ {members} }}"


@dataclass
class Leaf:
    """One number in a value. Its path has "." before each field."""

    path: str
    scalar: Scalar
    value: str


def record(rng, name, earlier, prefix="m"):
    members = []
    for index in range(rng.choice([0, 1, 1, 1, 2, 2, 2, 3, 3, 5])):
        own, choice = f"{prefix}{index}", rng.random()
        element = rng.choice(earlier if earlier and rng.random() < 0.3 else SCALARS)
        if choice < 0.15:
            integer = rng.choice(INTEGERS[:12])
            members.append(Member(own, integer, bits=rng.randint(1, integer.bits)))
        elif choice < 0.22:
            integer = rng.choice(INTEGERS[1:12])
            members.append(Member("", integer, bits=rng.choice([0, rng.randint(1, integer.bits)])))
        elif choice < 0.4:
            lengths = [rng.choice([0, 1, 1, 2, 3]) for _ in range(rng.choice([1, 1, 1, 2]))]
            members.append(Member(own, element, lengths))
        elif choice < 0.46 and name:
            members.append(Member("", record(rng, "", earlier, f"{own}_")))
        else:
            members.append(Member(own, element))
    attributes = [""] * 20 + [
        f"__attribute__(({it}))" for it in ("packed", "aligned(8)", "aligned(16)")
    ]
    return Record(name, rng.choice(["struct"] * 4 + ["union"]), rng.choice(attributes), members)


def leaves(rng, of, path="", bits=None):
    """A value for each number in `of`, or in one member of a union."""
    if isinstance(of, Scalar):
        return [Leaf(path, of, of.value(rng, bits))]
    found = []
    for member in of.members:
        if not member.name and member.bits is not None:
            continue
        paths = [f"{path}.{member.name}" if member.name else path]
        for length in member.lengths:
            paths = [f"{it}[{index}]" for it in paths for index in range(length)]
        found.append([leaf for it in paths for leaf in leaves(rng, member.type, it, member.bits)])
    found = [it for it in found if it]
    return rng.choice(found) if of.keyword == "union" and found else list(chain(*found))
