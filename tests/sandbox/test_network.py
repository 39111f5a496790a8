"""A script may read from the network, and may not publish. Every server here is our own, on the loopback."""

import contextlib
import http.server
import json
import socket
import ssl
import threading

import pytest
import trustme

from pytest_torchcompat._driver.run.sandbox.reads import is_read
from pytest_torchcompat._shared.errors import UsageError
from pytest_torchcompat._shared.hosts import host_pattern, is_among

pytestmark = pytest.mark.slow

everywhere = pytest.mark.parametrize("machine", ["root", "user in a container"], indirect=True)
WEIGHTS = bytes(range(256)) * 20_000


class Hub:
    """Answers anything, and notes all that arrives. It serves as a proxy too."""

    def __init__(self, context=None):
        self.requests = []
        hub = self

        class Handler(http.server.BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"

            def answer(self):
                hub.requests.append(f"{self.command} {self.path}")
                self.rfile.read(int(self.headers.get("Content-Length", 0)))
                self.send_response(200)
                self.send_header("Content-Length", str(len(WEIGHTS)))
                self.end_headers()
                self.wfile.write(WEIGHTS)

            do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

            def do_CONNECT(self):
                self.send_response(200)
                self.end_headers()
                with socket.create_connection(("127.0.0.1", int(self.path.rpartition(":")[2]))) as server:
                    threading.Thread(target=copy, args=(self.connection, server), daemon=True).start()
                    copy(server, self.connection)
                self.close_connection = True

            def log_message(self, *arguments):
                pass

        self.server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.handle_error = lambda *_: None
        if context:
            self.server.socket = context.wrap_socket(self.server.socket, True, do_handshake_on_connect=False)
        self.host = f"localhost:{self.server.server_port}"
        self.url = f"{'https' if context else 'http'}://{self.host}"
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()


def copy(source, target):
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            target.sendall(data)


@pytest.fixture
def hubs(tmp_path):
    """A plain one and an encrypted one, whose authority is in ca.pem."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("localhost").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    started = {"http": Hub(), "https": Hub(context)}
    yield started
    for hub in started.values():
        hub.server.shutdown()
        hub.server.server_close()


CLIENTS = f"""
import asyncio, os, requests, socket, ssl, subprocess, sys, torch, urllib.error, urllib.parse, urllib.request
URL, session = sys.argv[1], requests.Session()

def by_requests(method, path):
    answer = session.request(method, URL + path, data=None if method == "GET" else bytes(size_for(path)))
    return answer.status_code, len(answer.content)

def by_urllib(method, path):
    try:
        with urllib.request.urlopen(urllib.request.Request(URL + path, b"{{}}", method=method), timeout=30) as answer:
            return answer.status, len(answer.read())
    except urllib.error.HTTPError as error:
        return error.code, 0

def by_curl(method, path):
    words = ["curl", "-sS", "-X", method, "-d", "x", "-o", "out", "-w", "%{{http_code}} %{{size_download}}", URL + path]
    return tuple(map(int, subprocess.check_output(words).split()))

def by_asyncio(method, path):
    async def ask():
        address = urllib.parse.urlsplit(URL)
        reader, writer = await asyncio.open_connection(address.hostname, address.port, ssl=address.scheme == "https")
        writer.write(f"{{method}} {{path}} HTTP/1.1\\r\\nHost: {{address.netloc}}\\r\\nConnection: close\\r\\n\\r\\n".encode())
        head, _, body = (await reader.read()).partition(b"\\r\\n\\r\\n")
        return int(head.split()[1]), len(body)
    return asyncio.run(ask())

def size_for(path):
    return 20_000_000 if "upload" in path else 10

for client in (by_requests, by_urllib, by_curl, by_asyncio):
    assert client("GET", "/weights") == client("POST", "/api/models/a/b/paths-info/main") == (200, {len(WEIGHTS)})
    for method in ("POST", "PUT", "DELETE"):
        assert client(method, f"/upload/{{client.__name__}}?signature=abc")[0] == int(sys.argv[2]), client
"""
READS = {"GET /weights", "POST /api/models/a/b/paths-info/main"}


def trusting(machine):
    return dict.fromkeys(
        ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"), str(machine.world / "ca.pem")
    )


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_reads_arrive_and_writes_are_stopped_and_listed_whoever_sends_them(machine, hubs, scheme):
    hub = hubs[scheme]
    machine.project.write({"train.py": CLIENTS})
    done = machine.run("--script", f"train.py {hub.url} 403", **trusting(machine))
    assert (done.code, set(hub.requests), len(hub.requests)) == (0, READS, 8)
    assert len(done.cell["stopped"]) == 12 and {stop["allow"] for stop in done.cell["stopped"]} == {hub.host}
    assert f"PUT {hub.url}/upload/by_requests " in done.text and f"--allow-upload {hub.host}" in done.text


@everywhere
@pytest.mark.parametrize("scheme", ["http", "https"])
def test_an_allowed_host_gets_everything_and_no_other_does(machine, hubs, scheme):
    hub, other = sorted(hubs.values(), key=lambda each: each is not hubs[scheme])
    machine.project.write({"train.py": CLIENTS})
    scripts = ["--script", f"train.py {hub.url} 200", "--script", f"train.py {other.url} 403"]
    done = machine.run(*scripts, "--allow-upload", hub.url, **trusting(machine))
    assert (done.code, len(hub.requests), set(other.requests)) == (0, 20, READS)


@everywhere
def test_a_server_is_trusted_just_as_the_script_would_trust_it(machine, hubs):
    script = f"""
        import pytest, requests, torch
        url = {hubs["https"].url!r}
        with pytest.raises(requests.exceptions.SSLError):
            requests.get(url + "/unverified")
        assert requests.get(url + "/unchecked", verify=False).ok
        assert requests.post(url + "/unchecked", verify=False).status_code == 403
        assert requests.get(url + "/own", verify="../ca.pem").ok
        assert requests.post(url + "/own", verify="../ca.pem").status_code == 403
    """
    machine.project.write({"train.py": script})
    assert (machine.run("--script", "train.py").code, hubs["https"].requests) == (
        0,
        ["GET /unchecked", "GET /own"],
    )


@everywhere
def test_the_users_own_proxy_is_used_and_hides_no_upload(machine, hubs):
    script = f"""
        import requests, torch
        proxies = dict.fromkeys(["http", "https"], {hubs["http"].url!r})
        for url in ("http://hub.test/a", "{hubs["https"].url}/b"):
            assert requests.get(url, proxies=proxies).ok
            assert requests.put(url, proxies=proxies).status_code == 403
    """
    machine.project.write({"train.py": script})
    done = machine.run("--script", "train.py", **trusting(machine))
    assert (done.code, hubs["http"].requests, hubs["https"].requests) == (
        0,
        ["GET http://hub.test/a"],
        ["GET /b"],
    )
    assert [stop["allow"] for stop in done.cell["stopped"]] == ["hub.test", hubs["https"].host]


@everywhere
def test_nothing_but_a_whole_read_gets_through(machine):
    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket(type=socket.SOCK_DGRAM) as metrics:
        metrics.bind(("127.0.0.1", 0))
        script = f"""
            import contextlib, socket, torch
            READ = b"GET / HTTP/1.1\\r\\nHost: a\\r\\n"
            for message in (b"*3\\r\\n$3\\r\\nSET\\r\\n", b"SET a b\\r\\n", b"\\0\\1", READ + b"Upgrade: websocket\\r\\n\\r\\n"):
                with socket.create_connection({server.getsockname()}) as client:
                    client.sendall(message)
                    with contextlib.suppress(ConnectionError):
                        client.recv(1)
            client = socket.create_connection({server.getsockname()}, timeout=0.5)
            client.sendall(READ + b"\\r\\nPOST / HTTP/1.1\\r\\nHost: a\\r\\n\\r\\n")
            with contextlib.suppress(TimeoutError):
                client.recv(1)
            first, second = socket.socket(type=socket.SOCK_DGRAM), socket.socket(type=socket.SOCK_DGRAM)
            second.connect({metrics.getsockname()})
            assert second.getsockname()[0] == "127.0.0.1"
            for send in (lambda: first.sendto(b"loss:1", {metrics.getsockname()}), lambda: second.send(b"loss:1")):
                with contextlib.suppress(OSError):
                    send()
        """
        machine.project.write({"train.py": script})
        done = machine.run("--script", "train.py")
        received = [server.accept()[0].recv(1000) for _ in range(5)]
        assert received == [b""] * 4 + [b"GET / HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n"]
        with pytest.raises(BlockingIOError):
            metrics.recv(100, socket.MSG_DONTWAIT)
    assert (done.code, [stop["what"][:11] for stop in done.cell["stopped"]]) == (
        0,
        ["a connectio", "a WebSocket", "a datagram "],
    )


def test_the_runs_own_servers_and_closed_ports_are_as_they_always_were(machine):
    script = """
        import multiprocessing.managers, pytest, socket, torch
        with multiprocessing.managers.SyncManager(("127.0.0.1", 0)) as manager:
            assert list(manager.list([1])) == [1]
        with socket.create_server(("", 0)) as server:
            address = ("localhost", server.getsockname()[1])
            client = socket.create_connection(address)
            assert server.accept()[1] == client.getsockname()
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(address)
        inbox = socket.socket(type=socket.SOCK_DGRAM)
        inbox.bind(("127.0.0.1", 0))
        inbox.sendto(b"a", inbox.getsockname())
        assert inbox.recv(1) == b"a"
    """
    machine.project.write({"train.py": script})
    done = machine.run("--script", "train.py")
    assert (done.code, done.cell["stopped"]) == (0, [])


@everywhere
def test_tests_keep_their_network(machine, hubs):
    machine.project.write(
        {"test_it.py": f"import requests\ndef test_it(): requests.post({hubs['http'].url!r})"}
    )
    assert (machine.run().code, hubs["http"].requests) == (0, ["POST /"])


@everywhere
@pytest.mark.parametrize(
    ("ending", "code"), [("assert 'NEW' not in os.environ", 1), ("answer.raise_for_status()", 3)]
)
def test_no_run_of_a_gate_publishes_and_a_stopped_upload_excuses_nothing(machine, hubs, ending, code):
    script = f"import os, requests, torch\nanswer = requests.post({hubs['http'].url!r})\n{ending}"
    machine.project.write({"train.py": script, "fine.py": "import torch"})
    done = machine.gate("--script", "fine.py", "--script", "train.py")
    assert (done.code, hubs["http"].requests, len(done.json["stopped"])) == (code, [], 1)
    assert ("after the sandbox had stopped POST" in done.text) == (code == 3)


def body(**content):
    return json.dumps(content).encode()


@pytest.mark.parametrize(
    ("read", "look_alike"),
    [
        (("/api/models/a/b/paths-info/main", b""), ("/api/models/a/b/commit/paths-info/main", b"")),
        (("/api/datasets/a/paths-info/v1", b""), ("/api/datasets/a/paths-info/..%2Fcommit", b"")),
        (("/a.git/git-upload-pack", b""), ("/a.git/git-receive-pack?/git-upload-pack", b"")),
        (("/a.git/info/lfs/objects/batch", body(operation="download")), (None, body(operation="upload"))),
        (("/graphql", body(query="query { viewer }")), (None, body(query="query { a } mutation { b }"))),
        (("/graphql", body(query="{ viewer }")), (None, b"[not JSON")),
        (("/api/2.0/mlflow/runs/search", b""), ("/api/2.0/mlflow/registered-models/alias", b"")),
        (("/oauth2/token", b"grant_type=refresh_token"), (None, b"name=model")),
        (("/", b"Action=AssumeRole"), (None, b"Action=SendMessage")),
    ],
)
def test_a_post_is_a_read_only_where_it_is_known_to_be(read, look_alike):
    assert is_read("POST", *read)
    assert not is_read("POST", look_alike[0] or read[0], look_alike[1])
    assert not is_read("PUT", *read)


@pytest.mark.parametrize(
    ("typed", "covered", "other"),
    [
        ("HuggingFace.co", ("huggingface.co", 443), ("huggingface.co.example.com", 443)),
        ("https://user:word@hub.test/a/b", ("hub.test", 443), ("hub.test", 8443)),
        ("localhost:5000", ("localhost", 5000), ("localhost", 5001)),
        ("*.hub.test", ("files.hub.test", 80), ("myhub.test", 80)),
        ("[::1]", ("::1", 80), ("::2", 80)),
    ],
)
def test_a_host_covers_itself_alone(typed, covered, other):
    assert [is_among(*address, [host_pattern(typed)]) for address in (covered, other)] == [True, False]


def test_what_is_no_host_is_refused():
    with pytest.raises(UsageError, match="expected a host"):
        host_pattern("two words")
