"""One connection of a script to a server that is not its own. Nothing reaches the server but a read."""

from __future__ import annotations

import contextlib
import selectors
import socket
import ssl
import struct
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import h11

from pytest_torchcompat._driver.run.sandbox.authority import Authority
from pytest_torchcompat._driver.run.sandbox.reads import is_read, may_read
from pytest_torchcompat._shared.hosts import host_and_port, written

_CHUNK = 1 << 18
_LARGEST_READ = 1 << 22  # of a request's body
_SECONDS_TO_TAKE_THE_REST = 5
_TLS_HANDSHAKE = b"\x16\x03"
_TLS_HEADER = struct.Struct("!3xH")


class _StoppedError(Exception):
    pass


@dataclass
class Conversation:
    script: socket.socket
    server: socket.socket
    host: str  # the server, as well as it is known so far
    port: int
    is_allowed: Callable[[str, int], bool]
    on_stop: Callable[[str, str], None]  # what was stopped, and the host that would allow it
    authority: Authority
    own_authorities: Path
    tunnels: list[bytes] = field(default_factory=list)  # the requests that led through a proxy to the server

    def hold(self) -> None:
        try:
            self._address = self.server.getpeername()[:2]
            self._next_layer()
        except _StoppedError as stop:
            self._stop(str(stop))
        except OSError:  # a side has hung up, and the other is to see the same
            pass
        finally:
            self.script.close()
            self.server.close()

    def hang_up(self) -> None:
        for end in (self.script, self.server):
            with contextlib.suppress(OSError):
                socket.socket.shutdown(end, socket.SHUT_RDWR)

    def _next_layer(self) -> None:
        if self.is_allowed(self.host, self.port):
            self._pass_everything()
        elif not self._await_script():
            return
        elif self.script.recv(len(_TLS_HANDSHAKE), socket.MSG_PEEK) == _TLS_HANDSHAKE:
            self._decrypt()
        else:
            self._answer_request()

    def _await_script(self) -> bool:
        """What a server says first, as that of SSH does, is passed on. False if a side hangs up."""
        with selectors.DefaultSelector() as selector:
            for end in (self.script, self.server):
                selector.register(end, selectors.EVENT_READ)
            while not any(key.fileobj is self.script for key, _ in selector.select()):
                if not (greeting := self.server.recv(_CHUNK)):
                    return False
                self.script.sendall(greeting)
        return bool(self.script.recv(1, socket.MSG_PEEK))

    def _decrypt(self) -> None:
        self.host = _name_asked_for(self.script) or self.host
        if self.is_allowed(self.host, self.port):
            self._pass_everything()
            return
        try:
            is_verified = self._encrypt_towards_server()
            context = self.authority.towards_script(self.host, is_verified)
            self.script = context.wrap_socket(self.script, server_side=True)
        except (ssl.SSLError, ConnectionError, ValueError) as error:
            reason = getattr(error, "reason", None) or type(error).__name__
            raise _StoppedError(f"an encrypted connection that could not be read ({reason})") from None
        self._answer_request()
        self.script.setblocking(False)
        with contextlib.suppress(OSError, ValueError):
            self.script.unwrap()  # without that, the end of an answer looks like a cut

    def _encrypt_towards_server(self) -> bool:
        """True if the server has proved its name."""
        try:
            context = self.authority.towards_server(self.own_authorities)
            self.server = context.wrap_socket(self.server, server_hostname=self.host)
            return True
        except ssl.SSLCertVerificationError:
            self.server = socket.create_connection(self._address)
        for request in self.tunnels:
            self._ask_for_tunnel(request)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        self.server = context.wrap_socket(self.server, server_hostname=self.host)
        return False

    def _answer_request(self) -> None:
        """One request for each connection, so that nothing can follow it unseen."""
        parser, received = h11.Connection(h11.SERVER), bytearray()
        request = self._next_event(parser, received)
        if not isinstance(request, h11.Request):
            return
        method, target = request.method.decode(), request.target.decode("latin-1")
        headers = dict(request.headers)
        address = self._note_host(method, target, headers.get(b"host", b"").decode("latin-1"))
        if self.is_allowed(self.host, self.port):
            self.server.sendall(received)
            self._pass_everything()
        elif method == "CONNECT":
            self.tunnels.append(_serialized(request, list(request.headers.raw_items()), b""))
            answer = self._ask_for_tunnel(self.tunnels[-1])
            self.script.sendall(answer)
            if answer.split(None, 2)[1:2] == [b"200"] and not isinstance(self.script, ssl.SSLSocket):
                self._next_layer()
            elif isinstance(self.script, ssl.SSLSocket):
                raise _StoppedError("a tunnel through an encrypted proxy")
        elif b"websocket" in headers.get(b"upgrade", b"").lower():
            self._refuse(f"a WebSocket to {address}")
        else:
            body = self._body(parser, received) if may_read(method, target) else None
            if body is not None and is_read(method, target, body):
                self._pass_read(request, body)
            else:
                self._refuse(f"{method} {address}")

    def _note_host(self, method: str, target: str, header: str) -> str:
        """Gives the address to show. Its query is left out, as it may hold a signature."""
        is_for_a_proxy = method == "CONNECT" or not target.startswith(("/", "*"))
        host, port = host_and_port(target if is_for_a_proxy else header)
        is_encrypted = isinstance(self.script, ssl.SSLSocket)
        if is_for_a_proxy or not is_encrypted:
            self.host, self.port = host or self.host, port if is_for_a_proxy else self.port
        path = urlsplit(target).path if is_for_a_proxy else target.partition("?")[0]
        return f"{'https' if is_encrypted else 'http'}://{self._shown_host()}{path}"

    def _next_event(self, parser: h11.Connection, received: bytearray) -> object:
        try:
            while (event := parser.next_event()) is h11.NEED_DATA:
                # Otherwise another protocol's first bytes could wait for ever to become a line.
                if received and not _could_start_a_request(received):
                    raise h11.RemoteProtocolError("no method")
                data = self.script.recv(_CHUNK)
                received += data
                parser.receive_data(data)
        except h11.RemoteProtocolError:
            raise _StoppedError("a connection that is not HTTP") from None
        return event

    def _body(self, parser: h11.Connection, received: bytearray) -> bytes | None:
        """None if it is too large for a read."""
        if parser.they_are_waiting_for_100_continue:
            self.script.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
        body = bytearray()
        while isinstance(event := self._next_event(parser, received), h11.Data):
            body += event.data
            if len(body) > _LARGEST_READ:
                return None
        return bytes(body)

    def _pass_read(self, request: h11.Request, body: bytes) -> None:
        replaced = (b"connection", b"content-length", b"transfer-encoding", b"expect", b"upgrade")
        headers = [(name, text) for name, text in request.headers.raw_items() if name.lower() not in replaced]
        if body or request.method in (b"POST", b"PUT"):
            headers.append((b"Content-Length", b"%d" % len(body)))
        self.server.sendall(_serialized(request, [*headers, (b"Connection", b"close")], body))
        start = b""
        while b"\n" not in start and (data := self.server.recv(_CHUNK)):
            start += data
        self.script.sendall(start.replace(b"\n", b"\nConnection: close\r\n", 1))
        _copy(self.server, self.script)

    def _ask_for_tunnel(self, request: bytes) -> bytes:
        self.server.sendall(request)
        answer = b""
        while not answer.endswith((b"\r\n\r\n", b"\n\n")) and (byte := self.server.recv(1)):
            answer += byte
        return answer

    def _refuse(self, what: str) -> None:
        self.on_stop(what, self._shown_host())
        text = f"torchcompat stopped this request. To let it through: --allow-upload {self._shown_host()}\n"
        head = f"HTTP/1.1 403 Stopped by torchcompat\r\nContent-Length: {len(text.encode())}\r\n"
        self.script.sendall(f"{head}Content-Type: text/plain\r\nConnection: close\r\n\r\n{text}".encode())
        # Closing on unread bytes would reset the connection, and the script would not see why.
        deadline = time.monotonic() + _SECONDS_TO_TAKE_THE_REST
        self.script.settimeout(_SECONDS_TO_TAKE_THE_REST)
        socket.socket.shutdown(self.script, socket.SHUT_WR)
        while socket.socket.recv(self.script, _CHUNK) and time.monotonic() < deadline:
            pass

    def _stop(self, what: str) -> None:
        self.on_stop(f"{what}, to {self._shown_host()}", self._shown_host())

    def _shown_host(self) -> str:
        return written(self.host, 0 if self.port in (80, 443) else self.port)

    def _pass_everything(self) -> None:
        def pass_on(source: socket.socket, target: socket.socket) -> None:
            with contextlib.suppress(OSError):
                _copy(source, target)
            with contextlib.suppress(OSError):
                target.shutdown(socket.SHUT_WR)

        outward = threading.Thread(target=pass_on, args=(self.script, self.server), daemon=True)
        outward.start()
        pass_on(self.server, self.script)
        outward.join()


def _copy(source: socket.socket, target: socket.socket) -> None:
    while data := source.recv(_CHUNK):
        target.sendall(data)


def _serialized(request: h11.Request, headers: list[tuple[bytes, bytes]], body: bytes) -> bytes:
    lines = [b"%s %s HTTP/%s" % (request.method, request.target, request.http_version)]
    return b"\r\n".join([*lines, *(b"%s: %s" % header for header in headers), b"", body])


def _could_start_a_request(received: bytearray) -> bool:
    line, is_whole, _ = bytes(received[: 1 << 16]).partition(b"\n")
    return line.partition(b" ")[0].isalpha() and (not is_whole or b" HTTP/1." in line)


def _name_asked_for(script: socket.socket) -> str:
    """From the first record of the handshake, which stays unread."""
    peek = socket.MSG_PEEK | socket.MSG_WAITALL
    header = script.recv(_TLS_HEADER.size, peek).ljust(_TLS_HEADER.size, b"\0")
    incoming, names = ssl.MemoryBIO(), []
    incoming.write(script.recv(_TLS_HEADER.size + _TLS_HEADER.unpack(header)[0], peek))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.sni_callback = lambda connection, name, context: names.append(name)
    with contextlib.suppress(ssl.SSLError):
        context.wrap_bio(incoming, ssl.MemoryBIO(), server_side=True).do_handshake()
    return (names[0] or "").lower() if names else ""
