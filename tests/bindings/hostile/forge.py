"""usage: forge.py CODE.wasm DEBUG.wasm OUT.wasm

Gives one module the debug information of another, with code in place of its INJECTED names.
"""

import re
import sys
from pathlib import Path


def sections(path, debug):
    data, at = Path(path).read_bytes(), 8
    while at < len(data):
        start, size, shift = at, 0, 0
        while True:
            at += 1
            size |= (data[at] & 127) << shift
            shift += 7
            if data[at] < 128:
                break
        is_debug = data[start] == 0 and data[at + 2 :].startswith(b".debug")
        at += 1 + size
        if is_debug == debug:
            yield data[start:at]


def inject(name):
    return b'*/"};\n#error\\'.ljust(len(name[0]), b"\n")


code, debug, out = sys.argv[1:]
forged = re.sub(rb"INJECTED_[A-Z]+", inject, b"".join(sections(debug, True)))
Path(out).write_bytes(b"\0asm\1\0\0\0" + b"".join(sections(code, False)) + forged)
