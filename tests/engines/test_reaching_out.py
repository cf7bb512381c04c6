"""On every engine: the network goes on and off, and packages arrive while the sandbox runs."""

import socket
import ssl
import subprocess
import uuid
from urllib.parse import urlsplit

import pytest

from desktop_agent.cancel import Cancel, no_progress
from desktop_agent.engines.bubblewrap import network
from desktop_agent.engines.contract import EngineError
from tests.engines.boxes import Box
from tests.sites import Index, Site, this_computer


def fetch(url):
    return f"from urllib.request import urlopen; print(urlopen({url!r}, timeout=9).read().decode())"


def company_authority(folder, address, monkeypatch):
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    command = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=Acme"
    names = ["-addext", f"subjectAltName=IP:{address}", "-keyout", key, "-out", certificate]
    subprocess.run([*command.split(), *names], check=True, capture_output=True)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    return tls


def test_the_network_follows_the_switch_and_packages_stay(engine, tmp_path, monkeypatch):
    address, folder, abstract = this_computer(), tmp_path / "folder", f"\0{uuid.uuid4()}"
    folder.mkdir()
    with (
        Index(monkeypatch, tmp_path / "shelf") as index,
        Site(address, company_authority(tmp_path, address, monkeypatch)) as site,
        Site(address) as proxy,
        socket.socket(socket.AF_UNIX) as desktop,
        Box(engine, folder) as box,
    ):
        site.pages["/"], proxy.pages["http://prices.invalid/"] = b"direct", b"by proxy"
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        desktop.bind(abstract)
        desktop.listen()
        index.publish("tiny", {"tiny.py": "MARK = 42"})

        box.sandbox.add_packages({"tiny": "1.0"}, no_progress, Cancel())
        assert not box.ok("import tiny; kept = 1").missed_network
        assert box.run(fetch(site.url)).missed_network
        assert box.run(fetch("http://prices.invalid/")).missed_network

        kept = box.sandbox.set_online(True, Cancel())

        assert box.ok("'kept' in globals()").value == str(kept)
        assert kept or engine.name != "Docker"
        assert box.ok(fetch(site.url)).stdout == "direct\n"
        assert box.ok(fetch("http://prices.invalid/")).stdout == "by proxy\n"
        assert "nameserver" in box.ok("cat /etc/resolv.conf", "bash").stdout
        assert box.ok("import tiny, socket; socket.socketpair(); tiny.MARK").value == "42"
        assert box.run(f"socket.socket(socket.AF_UNIX).connect({abstract!r})").status == "error"

        box.sandbox.set_online(False, Cancel())

        assert box.run(fetch(site.url)).missed_network
        assert "proxy" not in box.ok("env", "bash").stdout.lower()


def test_of_this_computers_loopback_only_the_proxy_can_be_reached(engine, tmp_path, monkeypatch):
    with Site() as proxy, Site() as private, Box(engine, tmp_path) as box:
        proxy.pages["http://prices.invalid/"], private.pages["/"] = b"by proxy", b"private"
        monkeypatch.setenv("http_proxy", proxy.url)
        box.sandbox.set_online(True, Cancel())

        assert box.ok(fetch("http://prices.invalid/")).stdout == "by proxy\n"
        assert "refused" in box.run(fetch(private.url)).error.message
        if engine.name == "Bubblewrap":
            # Where its network would put this computer's loopback.
            connect = f"socket.create_connection(('10.0.2.2', {urlsplit(private.url).port}), 2)"
            assert box.run(f"import socket; {connect}").status == "error"

        through = box.ok("import os; print(os.environ['http_proxy'])").stdout.strip()
        box.sandbox.set_online(False, Cancel())
        insist = f"import os; os.environ['http_proxy'] = {through!r}\n"
        assert box.run(insist + fetch("http://prices.invalid/")).status == "error"


def test_bubblewrap_without_its_helper_says_what_to_install(bubblewrap, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "Network" in [weakness.limit for weakness in bubblewrap.weaknesses()]
    with Box(bubblewrap, tmp_path) as box:
        box.sandbox.set_online(True, Cancel())
        with pytest.raises(EngineError, match="needs slirp4netns"):
            box.run("1")


def test_a_sandbox_with_users_of_its_own_gets_a_network_too(bubblewrap):
    """As for a person who is not root, it ends in a user namespace below its network's."""
    command = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--unshare-user", "--uid", "4821"]
    command += ["--unshare-net", "sh", "-c", "echo $$; read -r _; cat /proc/net/route"]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as sandbox,
        network.connect(int(sandbox.stdout.readline())),
    ):
        assert b"tap0" in sandbox.communicate(b"\n")[0]
