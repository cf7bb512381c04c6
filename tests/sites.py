"""What lies outside the sandbox, played by servers on this computer."""

import io
import os
import subprocess
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from desktop_agent.engines.packages import additions


class Site:
    """Serves `pages` by their paths, and keeps the path of each request."""

    def __init__(self, address="127.0.0.1", tls=None):
        self.pages, self.requests = {}, []
        self._server = ThreadingHTTPServer((address, 0), _Handler)
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://{address}:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server.site
        site.requests.append(self.path)
        page = site.pages.get(self.path)
        self.send_response(404 if page is None else 200)
        self.send_header("Content-Type", "text/html" if self.path.endswith("/") else "text/plain")
        self.send_header("Content-Length", str(len(page or b"")))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(page or b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


def this_computer():
    """Its address on Docker's bridge, which a container can reach and no other computer can."""
    template = "{{(index .IPAM.Config 0).Subnet}}"
    subnet = subprocess.check_output(["docker", "network", "inspect", "bridge", "-f", template])
    return subnet.decode().partition("/")[0].removesuffix("0") + "1"


def without_download_settings(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("PIP_", "UV_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


class Index(Site):
    """A package index. While it is in use, the app knows no other, and has an empty cache."""

    def __init__(self, monkeypatch, cache):
        super().__init__()
        without_download_settings(monkeypatch)
        monkeypatch.setenv("PIP_INDEX_URL", f"{self.url}/simple")
        monkeypatch.setenv("UV_NO_CONFIG", "1")
        monkeypatch.setenv("UV_HTTP_RETRIES", "0")
        monkeypatch.setattr(additions, "SHELF", cache)

    def publish(self, name, files, version="1.0", needs=(), commands=""):
        stem = f"{name.replace('-', '_')}-{version}"
        about = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        records = {
            "METADATA": about + "".join(f"Requires-Dist: {need}\n" for need in needs),
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            "entry_points.txt": f"[console_scripts]\n{commands}\n",
        }
        files = files | {f"{stem}.dist-info/{file}": text for file, text in records.items()}
        record = f"{stem}.dist-info/RECORD"
        files[record] = "".join(f"{path},,\n" for path in (*files, record))
        wheel = io.BytesIO()
        with zipfile.ZipFile(wheel, "w") as archive:
            for path, text in files.items():
                archive.writestr(path, text)
        self.offer(name, f"{stem}-py3-none-any.whl", wheel.getvalue())

    def offer(self, name, file, content):
        self.pages[f"/files/{file}"] = content
        listing = self.pages.get(f"/simple/{name}/", b"")
        self.pages[f"/simple/{name}/"] = listing + f'<a href="/files/{file}">{file}</a>'.encode()
