"""A company's network, played on loopback: a proxy that inspects TLS with its own authority."""

import base64
import datetime
import os
import selectors
import socket
import socketserver
import ssl
import threading
import urllib.request
from contextlib import suppress
from urllib.parse import urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from desktop_agent import network

# Only the proxy knows where this is.
HOST = "outside.test"
URL = f"https://{HOST}"


def _certificate(name, key, authority_key, *extensions):
    def named(text):
        return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text)])

    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(
        named("Our company"), named(name), key.public_key(), x509.random_serial_number(),
        now - day, now + day,
    )  # fmt: skip
    for extension in extensions:
        builder = builder.add_extension(extension, critical=False)
    return builder.sign(authority_key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)


class Company:
    """The proxy. It passes requests for `HOST` to the server that `serve` names, and no others."""

    def __init__(self, folder, monkeypatch):
        self._monkeypatch = monkeypatch
        self.tunnels, self.password, self.port = [], "", 0
        top, own = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
        self.authority, site = folder / "company.pem", folder / "site.pem"
        self.authority.write_bytes(
            _certificate("Our company", top, top, x509.BasicConstraints(True, None))
        )
        site.write_bytes(
            _certificate(HOST, own, top, x509.SubjectAlternativeName([x509.DNSName(HOST)]))
            + own.private_bytes(
                serialization.Encoding.PEM,
                serialization.PrivateFormat.PKCS8,
                serialization.NoEncryption(),
            )
        )
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(site)
        self._server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Tunnel)
        self._server.daemon_threads, self._server.company = True, self
        self.proxy = f"127.0.0.1:{self._server.server_address[1]}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def serve(self, url):
        self.port = urlsplit(url).port

    def set_system_proxy(self, *exceptions):
        """As Windows and macOS have it: Python sees it only while no `*_proxy` variable is set."""
        patch, system = self._monkeypatch, dict.fromkeys(("http", "https"), f"http://{self.proxy}")
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            patch.delenv(name)
        variables = urllib.request.getproxies_environment
        patch.setattr(urllib.request, "getproxies", lambda: variables() or dict(system))
        patch.setattr(urllib.request, "getproxies_registry", lambda: system, raising=False)
        patch.setattr(network, "_system_exceptions", lambda: list(exceptions))

    def install_authority(self):
        """In the system's own bundle, with no variable to point at it."""
        self._monkeypatch.setattr(network, "LINUX_BUNDLES", (str(self.authority),))

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Tunnel(socketserver.StreamRequestHandler):
    def handle(self):
        company = self.server.company
        target = self.rfile.readline().split()[1].decode()
        headers = b"".join(iter(lambda: self.rfile.readline().strip(), b""))
        company.tunnels.append(target)
        if base64.b64encode(company.password.encode()) not in headers:
            status = "407 Proxy Authentication Required"
        else:
            status = "200 OK" if target == f"{HOST}:443" else "403 Forbidden"
        self.wfile.write(f"HTTP/1.1 {status}\r\n\r\n".encode())
        if status == "200 OK":
            with (
                suppress(OSError),
                company.tls.wrap_socket(self.connection, server_side=True) as client,
                socket.create_connection(("127.0.0.1", company.port)) as server,
            ):
                _relay(client, server)


def _relay(client, server):
    with selectors.DefaultSelector() as selector:
        selector.register(client, selectors.EVENT_READ, server)
        selector.register(server, selectors.EVENT_READ, client)
        while True:
            for ready, _ in selector.select():
                if not (piece := ready.fileobj.recv(2**16)):
                    return
                ready.data.sendall(piece)
