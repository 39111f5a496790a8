"""Lets old wheels load on glibc 2.41 and later, which refuses a library that asks for an executable stack.

They ask for it by an oversight in their build, and never use it. conda-forge's build had the same fault:
https://github.com/conda-forge/pytorch-cpu-feedstock/pull/355
"""

from __future__ import annotations

import struct
from pathlib import Path

REFUSAL = "cannot enable executable stack"
_ELF_64_LITTLE_ENDIAN = b"\x7fELF\x02\x01"
_STACK_SEGMENT, _EXECUTABLE = 0x6474E551, 1


def withdraw_request(library: Path) -> bool:
    """Clear the one bit that asks. True if it was set."""
    with library.open("r+b") as file:
        header = file.read(64)
        if not header.startswith(_ELF_64_LITTLE_ENDIAN):
            return False
        # The place of the table of segments, the size of an entry, and their number.
        table, size, count = struct.unpack_from("<Q14xHH", header, 32)
        for start in range(table, table + size * count, size):
            file.seek(start)
            kind, flags = struct.unpack("<II", file.read(8))
            if kind == _STACK_SEGMENT and flags & _EXECUTABLE:
                file.seek(start)
                file.write(struct.pack("<II", kind, flags & ~_EXECUTABLE))
                return True
    return False
