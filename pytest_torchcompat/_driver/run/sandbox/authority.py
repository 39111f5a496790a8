"""The certificates with which the relay reads encrypted requests. The key that signs them is in no file."""

from __future__ import annotations

import contextlib
import os
import re
import ssl
import threading
from pathlib import Path

import certifi
import trustme

# By these, Python, curl, git, Go, Rust, Node and the clouds' libraries find what to trust.
_VARIABLES = (
    *("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "AWS_CA_BUNDLE", "PIP_CERT"),
    *("HTTPLIB2_CA_CERTS", "NODE_EXTRA_CA_CERTS", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"),
)
_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----.+?-----END CERTIFICATE-----", re.DOTALL)


class Authority:
    def __init__(self, folder: Path) -> None:
        self._trusted, self._untrusted = (trustme.CA(organization_name="torchcompat") for _ in range(2))
        self._usual = _certificates_in([*map(os.environ.get, _VARIABLES), *_usual_files()])
        self._contexts: dict[object, ssl.SSLContext] = {}
        self._lock = threading.Lock()
        self.file, bundle = folder / "authority.pem", folder / "bundle.pem"
        self.file.write_bytes(self._trusted.cert_pem.bytes())
        bundle.write_bytes(self._trusted.cert_pem.bytes() + self._usual.encode())
        self.variables = dict.fromkeys(_VARIABLES, str(bundle))

    def towards_script(self, host: str, is_verified: bool) -> ssl.SSLContext:
        """A server that we could not verify is passed on as one that the script cannot."""
        with self._lock:
            if (host, is_verified) not in self._contexts:
                context = self._contexts[host, is_verified] = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                context.set_alpn_protocols(["http/1.1"])
                (self._trusted if is_verified else self._untrusted).issue_cert(host).configure_cert(context)
            return self._contexts[host, is_verified]

    def towards_server(self, own_authorities: Path) -> ssl.SSLContext:
        """It trusts what the machine does, and what the script has named itself."""
        files = tuple(sorted(own_authorities.glob("*.pem")))
        key = tuple(file.name for file in files)
        with self._lock:
            if key not in self._contexts:
                context = self._contexts[key] = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
                context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
                context.load_default_certs()
                for certificates in (self._usual, _certificates_in(list(map(str, files)))):
                    with contextlib.suppress(ssl.SSLError, ValueError):  # there is none
                        context.load_verify_locations(cadata=certificates)
            return self._contexts[key]


def _usual_files() -> list[str | None]:
    return [
        ssl.get_default_verify_paths().cafile,
        "/etc/ssl/certs/ca-certificates.crt",
        certifi.where(),
    ]


def _certificates_in(files: list[str | None]) -> str:
    found: dict[bytes, None] = {}
    for file in dict.fromkeys(filter(None, files)):
        with contextlib.suppress(OSError):
            found.update(dict.fromkeys(_CERTIFICATE.findall(Path(file).read_bytes())))
    return "".join(f"{each.decode('ascii', 'ignore')}\n" for each in found)
