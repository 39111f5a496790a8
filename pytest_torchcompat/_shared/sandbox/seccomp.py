"""Has the kernel hold up some of a run's system calls until the warden has answered."""

from __future__ import annotations

import contextlib
import ctypes
import errno
import fcntl
import os
import struct
from typing import Iterator, NamedTuple

from pytest_torchcompat._shared.sandbox import kernel

_ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
# These would change files unseen. Programs do without them, as they must on an older kernel.
_WITHHELD = ("io_uring_setup", "openat2", "open_by_handle_at")
_NEWEST_KNOWN = "fchmodat2"

_LOAD, _IF_EQUAL, _IF_ABOVE, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x25, 0x45, 0x06
_NUMBER_AT, _ARCHITECTURE_AT, _ARGUMENTS_AT = 0, 4, 16
_ALLOW, _HOLD_UP, _NO_SUCH_CALL = 0x7FFF0000, 0x7FC00000, 0x50000 | errno.ENOSYS
_SET_FILTER = 1
_AT_FULL_SPEED, _WITH_LISTENER, _DEAF_TO_SIGNALS = 4, 8, 32
_RECEIVE, _SEND, _ADD_DESCRIPTOR, _SET_FLAGS = 0xC0502100, 0xC0182101, 0x40182103, 0x40082104
_GO_ON = _AT_THAT_NUMBER = _WAKE_ON_SAME_CORE = 1
_NOTIFICATION = struct.Struct("QIIiIQ6Q")
_LONGEST_PATH = 4096


class Condition(NamedTuple):
    """A call is held up only if this argument has one of these bits."""

    argument: int
    bits: int


def hold_up(calls: dict[str, Condition | None]) -> int:
    """For this process and all that it starts. Gives the descriptor on which they are announced."""
    machine = os.uname().machine
    if machine not in _ARCHITECTURES:
        raise OSError(errno.ENOSYS, f"the system calls of {machine} are not known")
    numbers = kernel.call_numbers(machine)
    steps = [
        (_LOAD, 0, 0, _ARCHITECTURE_AT),
        (_IF_EQUAL, 1, 0, _ARCHITECTURES[machine]),
        (_RETURN, 0, 0, _NO_SUCH_CALL),
        (_LOAD, 0, 0, _NUMBER_AT),
        (_IF_ABOVE, 0, 1, numbers[_NEWEST_KNOWN]),
        (_RETURN, 0, 0, _NO_SUCH_CALL),
    ]
    for name in _WITHHELD:
        steps += [(_IF_EQUAL, 0, 1, numbers[name]), (_RETURN, 0, 0, _NO_SUCH_CALL)]
    for name in calls.keys() & numbers.keys():
        answer = _steps_for(calls[name])
        steps += [(_IF_EQUAL, 0, len(answer), numbers[name]), *answer]
    steps.append((_RETURN, 0, 0, _ALLOW))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    kernel.gain_no_privileges()
    flags = _WITH_LISTENER | _AT_FULL_SPEED
    try:
        return kernel.call("syscall", numbers["seccomp"], _SET_FILTER, flags | _DEAF_TO_SIGNALS, program)
    except OSError:  # before Linux 5.19
        return kernel.call("syscall", numbers["seccomp"], _SET_FILTER, flags, program)


def _steps_for(condition: Condition | None) -> list[tuple[int, int, int, int]]:
    if condition is None:
        return [(_RETURN, 0, 0, _HOLD_UP)]
    return [
        (_LOAD, 0, 0, _ARGUMENTS_AT + 8 * condition.argument),
        (_IF_ANY_BIT, 0, 1, condition.bits),
        (_RETURN, 0, 0, _HOLD_UP),
        (_RETURN, 0, 0, _ALLOW),
    ]


class SystemCall(NamedTuple):
    """One that waits for its answer."""

    listener: int
    id: int
    thread: int
    name: str
    arguments: list[int]

    def integer(self, argument: int) -> int:
        return ctypes.c_int(self.arguments[argument]).value

    def memory(self, argument: int, size: int) -> bytes:
        descriptor = os.open(f"/proc/{self.thread}/mem", os.O_RDONLY)
        try:
            return os.pread(descriptor, size, self.arguments[argument])
        finally:
            os.close(descriptor)

    def text(self, argument: int) -> str:
        """Empty for a null pointer."""
        data = self.memory(argument, _LONGEST_PATH) if self.arguments[argument] else b""
        return os.fsdecode(data.partition(b"\0")[0])

    def go_on(self) -> None:
        self._ask(_SEND, struct.pack("QqiI", self.id, 0, 0, _GO_ON))

    def end(self, error: int = 0) -> None:
        """The kernel does nothing, and the caller sees success or that error."""
        self._ask(_SEND, struct.pack("QqiI", self.id, 0, -error, 0))

    def replace_descriptor(self, theirs: int, ours: int, flags: int) -> None:
        self._ask(_ADD_DESCRIPTOR, struct.pack("QIIII", self.id, _AT_THAT_NUMBER, ours, theirs, flags))

    def _ask(self, request: int, record: bytes) -> None:
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # the caller has been killed
            fcntl.ioctl(self.listener, request, record)


def held_up(listener: int) -> Iterator[SystemCall]:
    names = {number: name for name, number in kernel.call_numbers(os.uname().machine).items()}
    with contextlib.suppress(OSError):  # before Linux 6.6
        fcntl.ioctl(listener, _SET_FLAGS, _WAKE_ON_SAME_CORE)
    while True:
        try:
            record = fcntl.ioctl(listener, _RECEIVE, bytes(_NOTIFICATION.size))
        except (FileNotFoundError, InterruptedError):
            continue
        call_id, thread, _, number, _, _, *arguments = _NOTIFICATION.unpack(record)
        yield SystemCall(listener, call_id, thread, names[number], arguments)
