"""Leads each connection of a script through the driver's relay, unless it goes to the run's own server."""

from __future__ import annotations

import array
import contextlib
import errno
import json
import os
import socket
import struct
import threading
from typing import Callable

from pytest_torchcompat._shared.sandbox import family, kernel
from pytest_torchcompat._shared.sandbox.rules import RELAY_SOCKET, Rules
from pytest_torchcompat._shared.sandbox.seccomp import Condition, SystemCall

NETWORK_CALLS = {"connect": None, "sendto": Condition(5, 0xFFFFFFFF)}  # only one that names an address
_NAME_SERVICE = 53
_LONGEST_ADDRESS = 28
_SECONDS_TO_CONNECT = 5  # the caller's own timeout does not run meanwhile
_LISTENING = "0A"


class NetworkMonitor:
    def __init__(self, rules: Rules, on_refusal: Callable[[str, int], None]) -> None:
        self.rules, self.on_refusal = rules, on_refusal
        self.own_sockets: set[str] = set()

    def answer(self, call: SystemCall) -> None:
        try:
            at = 1 if call.name == "connect" else 4
            address = call.memory(at, min(call.arguments[at + 1], _LONGEST_ADDRESS))
            host, port = _parsed(address)
            protocol = _protocol_of(call) if host else ""
        except (OSError, ValueError, struct.error):
            call.end(errno.EPERM)
            return
        is_stream = "TCP" in protocol
        is_open = not is_stream and any(
            host == other and only in (0, port) for other, only in self.rules.open_addresses
        )
        if not host or port == _NAME_SERVICE or is_open or self._is_own(is_stream, host, port):
            call.go_on()
        elif call.name == "sendto":
            self.on_refusal(host, port)
            call.end(errno.EACCES)
        else:
            arguments = (call, protocol, address, host, port)
            threading.Thread(target=self._connect, args=arguments, daemon=True).start()

    def _connect(self, call: SystemCall, protocol: str, address: bytes, host: str, port: int) -> None:
        version = socket.AF_INET6 if protocol.endswith("v6") else socket.AF_INET
        is_stream = "TCP" in protocol
        try:
            with socket.socket(version, socket.SOCK_STREAM if is_stream else socket.SOCK_DGRAM) as outward:
                _connect_in_time(outward, address)
                if not is_stream:  # programs connect one only to learn of routes, and that still works
                    outward.shutdown(socket.SHUT_WR)
                if is_stream and not self._is_own(True, host, port):  # it may have begun to listen just now
                    self._relay(call, outward, host, port)
                else:
                    _hand_over(call, outward)
            call.end()
        except OSError as error:
            call.end(errno.ETIMEDOUT if error.errno == errno.EINPROGRESS else error.errno or errno.EACCES)

    def _relay(self, call: SystemCall, outward: socket.socket, host: str, port: int) -> None:
        with contextlib.ExitStack() as stack:
            listener, relay = stack.enter_context(socket.socket()), socket.socket(socket.AF_UNIX)
            listener.bind(("127.0.0.1", 0))
            listener.listen()
            theirs = stack.enter_context(socket.create_connection(listener.getsockname()))
            ours = stack.enter_context(listener.accept()[0])
            folder = os.open(self.rules.scratch, os.O_PATH)  # its own path may be too long for a socket
            stack.callback(os.close, folder)
            stack.enter_context(relay).connect(f"/proc/self/fd/{folder}/{RELAY_SOCKET}")
            ends = array.array("i", [ours.fileno(), outward.fileno()])
            relay.sendmsg([json.dumps([host, port]).encode()], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, ends)])
            theirs.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            _hand_over(call, theirs)

    def _is_own(self, is_stream: bool, host: str, port: int) -> bool:
        if not _is_this_machine(host):
            return False
        servers = _servers_at("tcp" if is_stream else "udp", port)
        if not servers <= self.own_sockets:
            self.own_sockets = family.open_sockets()
        return bool(servers) and servers <= self.own_sockets


def _parsed(address: bytes) -> tuple[str, int]:
    """No host where it is not one of the internet."""
    (kind,) = struct.unpack_from("H", address)
    if kind not in (socket.AF_INET, socket.AF_INET6):
        return "", 0
    host = socket.inet_ntop(kind, address[4:8] if kind == socket.AF_INET else address[8:24])
    return host.rpartition(":")[2] if "." in host else host, struct.unpack_from("!H", address, 2)[0]


def _protocol_of(call: SystemCall) -> str:
    """Such as `TCP` or `UDPv6`."""
    name = os.getxattr(f"/proc/{call.thread}/fd/{call.integer(0)}", "system.sockprotoname")
    return name.rstrip(b"\0").decode()


def _connect_in_time(connection: socket.socket, address: bytes) -> None:
    """To the very bytes that the caller gave, which Python's own `connect` does not take."""
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("ll", _SECONDS_TO_CONNECT, 0))
    kernel.call("connect", connection.fileno(), address, len(address))
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("ll", 0, 0))


def _hand_over(call: SystemCall, connection: socket.socket) -> None:
    """It takes the place of the caller's socket."""
    with open(f"/proc/{call.thread}/fdinfo/{call.integer(0)}") as facts:
        flags = next(int(line.split()[1], 8) for line in facts if line.startswith("flags:"))
    connection.setblocking(not flags & os.O_NONBLOCK)
    call.replace_descriptor(call.integer(0), connection.fileno(), flags & os.O_CLOEXEC)


def _is_this_machine(host: str) -> bool:
    try:
        with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM) as probe:
            probe.bind((host, 0))
    except OSError as error:
        return error.errno == errno.EINVAL  # an address of one link, which needs its interface named
    return True


def _servers_at(protocol: str, port: int) -> set[str]:
    """The inodes of the sockets that would answer."""
    found = set()
    for table in (f"/proc/net/{protocol}", f"/proc/net/{protocol}6"):
        with contextlib.suppress(FileNotFoundError), open(table) as rows:
            for row in map(str.split, rows):
                if row[1].endswith(f":{port:04X}") and (protocol == "udp" or row[3] == _LISTENING):
                    found.add(row[9])
    return found
