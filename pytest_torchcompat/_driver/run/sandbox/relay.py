"""Takes over the connections that a script's warden hands to it."""

from __future__ import annotations

import contextlib
import json
import os
import socket
import threading
from collections.abc import Iterator
from pathlib import Path

from pytest_torchcompat._driver.run.sandbox.authority import Authority
from pytest_torchcompat._driver.run.sandbox.conversation import Conversation
from pytest_torchcompat._shared.hosts import host_and_port, is_among, written
from pytest_torchcompat._shared.sandbox.rules import OWN_AUTHORITIES, RELAY_SOCKET, Rules
from pytest_torchcompat._shared.sandbox.stop_recorder import StopRecorder


class Relay:
    def __init__(self, upload_hosts: list[str], folder: Path) -> None:
        self.authority = Authority(folder)
        # A protocol other than HTTP does not say which name it has looked up.
        self.addresses = tuple(address for host in upload_hosts for address in _addresses_of(host))
        self._names = upload_hosts

    @contextlib.contextmanager
    def serving(self, rules: Rules) -> Iterator[None]:
        scratch = Path(rules.scratch)
        (scratch / OWN_AUTHORITIES).mkdir(exist_ok=True)
        (scratch / RELAY_SOCKET).unlink(missing_ok=True)
        held: dict[int, Conversation] = {}
        with socket.socket(socket.AF_UNIX) as listener:
            folder = os.open(scratch, os.O_RDONLY)  # its own path may be too long for a socket
            try:
                listener.bind(f"/proc/self/fd/{folder}/{RELAY_SOCKET}")
            finally:
                os.close(folder)
            listener.listen(socket.SOMAXCONN)
            accepting = threading.Thread(target=self._accept, args=(listener, rules, held), daemon=True)
            accepting.start()
            try:
                yield
            finally:
                listener.shutdown(socket.SHUT_RDWR)
                accepting.join()
                for conversation in list(held.values()):
                    conversation.hang_up()

    def _accept(self, listener: socket.socket, rules: Rules, held: dict[int, Conversation]) -> None:
        stops = StopRecorder(rules.journal)

        def hold(conversation: Conversation) -> None:
            conversation.hold()
            del held[id(conversation)]

        with contextlib.suppress(OSError):
            while True:
                with listener.accept()[0] as warden:
                    message, descriptors, *_ = socket.recv_fds(warden, 1024, 2, socket.MSG_CMSG_CLOEXEC)
                if len(descriptors) == 2:
                    conversation = self._conversation(message, descriptors, rules, stops)
                    held[id(conversation)] = conversation
                    threading.Thread(target=hold, args=(conversation,), daemon=True).start()

    def _conversation(
        self, message: bytes, descriptors: list[int], rules: Rules, stops: StopRecorder
    ) -> Conversation:
        script, server = (socket.socket(fileno=each) for each in descriptors)
        host, port = json.loads(message)
        for end in (script, server):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return Conversation(
            script,
            server,
            host,
            port,
            is_allowed=self._is_allowed,
            on_stop=lambda what, host: stops.record("upload", what, host),
            authority=self.authority,
            own_authorities=Path(rules.scratch, OWN_AUTHORITIES),
        )

    def _is_allowed(self, host: str, port: int) -> bool:
        return is_among(host, port, [*self._names, *(written(*address) for address in self.addresses)])


def _addresses_of(pattern: str) -> list[tuple[str, int]]:
    host, port = host_and_port(pattern)
    with contextlib.suppress(OSError, UnicodeError):
        return [] if "*" in host else [(str(found[4][0]), port) for found in socket.getaddrinfo(host, None)]
    return []
