"""The size of the machine code in an ELF file."""

import struct
from pathlib import Path

EXECUTABLE = 4


def code_bytes(file: Path) -> int:
    """The total size of the sections that are executable or are named `.text`."""
    data = file.read_bytes()
    table, size, count, names = struct.unpack_from("<Q10xHHH", data, 0x28)
    sections = [struct.unpack_from("<I4xQ8xQQ", data, table + i * size) for i in range(count)]
    strings = sections[names][2]
    return sum(
        length
        for name, flags, _, length in sections
        if flags & EXECUTABLE or data.startswith(b".text\0", strings + name)
    )
