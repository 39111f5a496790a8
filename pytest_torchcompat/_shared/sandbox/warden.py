"""The parent of a tested process on Linux. It confines the run, and ends all that the run has started."""

from __future__ import annotations

import array
import contextlib
import os
import signal
import socket
import sys
import threading
from typing import Iterator, NoReturn

from pytest_torchcompat._shared.sandbox import family, kernel, landlock, seccomp
from pytest_torchcompat._shared.sandbox.file_calls import file_calls
from pytest_torchcompat._shared.sandbox.file_monitor import FileMonitor, View
from pytest_torchcompat._shared.sandbox.linked_view import LinkedView
from pytest_torchcompat._shared.sandbox.mounted_view import MountedView
from pytest_torchcompat._shared.sandbox.network_monitor import NETWORK_CALLS, NetworkMonitor
from pytest_torchcompat._shared.sandbox.rules import FAILED_MEANS, SHARED_MEMORY, Rules
from pytest_torchcompat._shared.sandbox.stop_recorder import StopRecorder

_ORPHANED = signal.SIGRTMAX
_SIGNALS = [*range(1, signal.SIGSYS + 1), *range(signal.SIGRTMIN, _ORPHANED + 1)]


def main() -> None:
    """The arguments are a file of rules, and a command."""
    rules, *command = sys.argv[1:]
    # Python's own start-up may have added to os.environ.
    with open("/proc/self/environ", "rb") as file:
        variables = dict(entry.split(b"=", 1) for entry in file.read().split(b"\0") if b"=" in entry)
    confine(rules)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # and has ignored these
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execve(command[0], command, variables)
    except OSError as error:
        sys.exit(f"cannot start {command[0]}: {error.strerror}")


def confine(rules_file: str) -> None:
    """Returns in a child, which is confined. This process stays as its warden, and ends as the child does."""
    rules = Rules.read(rules_file)
    with _using("mounts"):
        view = MountedView(rules) if rules.means.mounts else LinkedView(rules)
    kernel.adopt_orphans()
    kernel.signal_when_orphaned(_ORPHANED)
    ours, theirs = socket.socketpair()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    usual_mask = signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)  # tests signal their whole group
    child = os.fork()
    if child == 0:
        with ours, theirs:
            _restrict(rules, view)
            if rules.means.monitor:
                with _using("monitor"):
                    network = NETWORK_CALLS if rules.guards_network else {}
                    listener = seccomp.hold_up({**file_calls(not rules.means.mounts), **network})
                theirs.sendmsg([b"."], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", [listener]))])
                os.close(listener)
        signal.pthread_sigmask(signal.SIG_SETMASK, usual_mask)
        return
    theirs.close()
    stops = StopRecorder(rules.journal)
    files, network_monitor = FileMonitor(rules, view, stops.write), NetworkMonitor(rules, stops.datagram)
    for _, _, data in ours.recvmsg(1, socket.CMSG_SPACE(4))[1]:
        arguments = (array.array("i", data)[0], files, network_monitor)
        threading.Thread(target=_serve, args=arguments, daemon=True).start()
    status = _wait_for(child)
    family.end_descendants()
    files.free_memory()
    _end_with(status)


def _restrict(rules: Rules, view: View) -> None:
    with _using("mounts"):
        view.enter()
    version = rules.means.landlock
    with _using("landlock"):
        if version and not rules.means.mounts:
            landlock.confine(version, [*rules.shared, SHARED_MEMORY], devices=["/dev", "/proc"])
        elif version >= landlock.MOVES_FROM_VERSION and not os.geteuid():
            landlock.confine(version, ["/"])  # or root could get out through another process's /proc


@contextlib.contextmanager
def _using(means: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        _give_up(means, error)


def _give_up(means: str, error: Exception) -> NoReturn:
    os.write(2, f"{FAILED_MEANS}{means}: {error!r}\n".encode(errors="replace"))
    family.end_descendants()
    os._exit(1)


def _serve(listener: int, files: FileMonitor, network: NetworkMonitor) -> None:
    try:
        for call in seccomp.held_up(listener):
            (network if call.name in NETWORK_CALLS else files).answer(call)
    except Exception as error:  # with nobody to answer, the run would hang
        _give_up("monitor", error)


def _wait_for(child: int) -> int:
    while signal.sigwait({signal.SIGCHLD, _ORPHANED}) != _ORPHANED:
        with contextlib.suppress(ChildProcessError):
            for ended, status in iter(lambda: os.waitpid(-1, os.WNOHANG), (0, 0)):
                if ended == child:
                    return status
    return signal.SIGKILL


def _end_with(status: int) -> NoReturn:
    if os.WIFSIGNALED(status):
        number = os.WTERMSIG(status)
        kernel.leave_no_core()
        with contextlib.suppress(OSError):  # SIGKILL has no handler
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {number})
        os.kill(os.getpid(), number)
    os._exit(os.WEXITSTATUS(status))
