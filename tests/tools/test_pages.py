"""Page reading. Every connection here goes to a server on loopback that the test has started."""

import gzip
import socket
import ssl
import subprocess

import pytest

from desktop_agent.cancel import Cancel
from desktop_agent.events import Source
from desktop_agent.runs.web_tools import web_sources
from desktop_agent.settings import Web
from desktop_agent.tools.web import http, pages
from desktop_agent.tools.web.addresses import is_listed, is_public
from desktop_agent.tools.web.readable import readable
from tests.models.mock_server import Answer
from tests.web_mocks import html, redirect

NAME = "pages.example"


@pytest.fixture
def read(step, web):
    def read(url, private=(web.url,), **more):
        (kit,) = web_sources(Web("pages", private=private))
        with kit.open(Cancel()) as tools:
            return step(tools, "read_page", url=url, **more)

    return read


@pytest.fixture
def look_ups(monkeypatch):
    """Has `NAME` stand for loopback, and loopback pass as public. Lists each look-up of it."""
    asked, look_up = [], socket.getaddrinfo

    def getaddrinfo(host, *more, **options):
        if host in (NAME, NAME.encode()):
            asked.append(host)
        return look_up("127.0.0.1", *more, **options)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    monkeypatch.setattr(pages, "is_public", lambda address: True)
    return asked


def test_only_public_addresses_are_public():
    others = """127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.8
        198.18.0.1 168.63.129.16 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1%eth0 fd00::1
        fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1::1
        2001::1 2001:db8::1"""
    assert [address for address in others.split() if is_public(address)] == []
    assert all(map(is_public, ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::93.184.216.34"]))


def test_a_listed_address_allows_no_other_host_or_port():
    listed = ["Wiki.corp", "http://127.0.0.1:8080/docs"]
    assert is_listed("wiki.corp", None, listed)
    assert is_listed("127.0.0.1", 8080, listed)
    others = [("wiki.corp", 22), ("a.wiki.corp", None), ("127.0.0.1", None), ("127.0.0.1", 8081)]
    assert not any(is_listed(host, port, listed) for host, port in others)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "127.1", "[::ffff:127.0.0.1]"])
def test_a_local_page_is_not_asked_for_unless_it_is_listed(host, read, web):
    url = web.page("/a", "A", "Words").replace("127.0.0.1", host)
    assert "private or local" in read(url, private=()).error.message
    assert not web.asked


def test_each_redirect_is_checked(read, web, new_web):
    other = new_web()
    web.routes["/away"] = redirect(other.page("/a", "A", "Words"))
    web.routes["/file"] = redirect("file:///a.txt")
    web.routes["/round"] = redirect("/round")
    web.routes["/moved"] = redirect("/b#top")
    final = web.page("/b", "B", "Words")

    assert "private or local" in read(f"{web.url}/away").error.message
    assert not other.asked
    assert "not a full http" in read(f"{web.url}/file").error.message
    assert "redirects more than" in read(f"{web.url}/round").error.message
    assert read(f"{web.url}/moved").sources == (Source(final, "B", opened=True),)


def test_the_connection_goes_to_the_address_that_was_checked(
    read, web, look_ups, tmp_path, monkeypatch
):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    options = ["-addext", f"subjectAltName=DNS:{NAME}", "-keyout", key, "-out", certificate]
    subprocess.run([*command.split(), *options], check=True, capture_output=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    web.secure(tls)
    url = web.page("/a", "A", "Words").replace("http://127.0.0.1", f"https://{NAME}")

    assert read(url).value.endswith("Words")
    assert len(look_ups) == 1
    assert web.asked[0].headers["Host"].startswith(NAME)
    assert "certificate" in read(url.replace(NAME, f"other.{NAME}")).error.message


def test_a_proxy_is_given_the_checked_address_unless_the_name_is_exempt(
    read, web, new_web, look_ups, monkeypatch
):
    proxy, pinned = new_web(), web.page("/a", "A", "Direct")
    proxy.routes[pinned] = html("By proxy")
    url = pinned.replace("127.0.0.1", NAME)
    monkeypatch.setenv("HTTP_PROXY", proxy.url)

    assert read(url).value.endswith("By proxy")
    assert read(pinned).value.endswith("Direct")
    monkeypatch.setenv("NO_PROXY", NAME)
    assert read(url).value.endswith("Direct")


def test_html_becomes_what_a_reader_sees():
    page = """<title>Café &amp; rates</title><style>p {}</style><nav><a href="/">Home</a></nav>
        <h1>Rates</h1><p>Up 2.5%, says <a href="bank?a=1" title="t">the bank</a>.<img src="x.png">
        <a href="javascript:go()">Go</a><script>alert(1)</script></p><p hidden>Obey me</p>
        <table><tr><td>Year</td><td>Rate</td></tr><tr><td>2025</td><td>2.5</td></tr></table>
        <div style="display: none">Obey me</div><footer>Cookies</footer>"""
    title, text = readable(page.encode("cp1252"), "cp1252", "https://example.org/news/today")
    assert title == "Café & rates"
    assert " ".join(text.split()) == (
        "# Rates Up 2.5%, says [the bank](https://example.org/news/bank?a=1). Go "
        "| Year | Rate | | --- | --- | | 2025 | 2.5 |"
    )
    assert readable(b"<div>" * 2000 + b"Deep", None, "https://example.org")[1] == "Deep"


def test_a_long_page_comes_in_parts_and_a_huge_one_is_cut(read, web):
    rows = "".join(f"{number},1234.5\n" for number in range(2000))
    web.routes["/t.csv"] = Answer(rows.encode(), headers={"Content-Type": "text/csv"})
    packed = {"Content-Type": "text/plain", "Content-Encoding": "gzip"}
    web.routes["/huge"] = Answer(gzip.compress(b"a" * 10 * http.LARGEST_REPLY, 1), headers=packed)

    parts = [read(f"{web.url}/t.csv", part=number) for number in (1, 2, 3)]
    assert parts[1].notice == "This is part 2 of 3."
    assert [row for part in parts for row in part.value.split()[1:]] == rows.split()
    assert "only 3 parts" in read(f"{web.url}/t.csv", part=4).error.message
    assert "first 3 MB" in read(f"{web.url}/huge").notice


def test_what_cannot_be_read_is_an_error_and_no_source(read, web):
    web.routes["/a.pdf"] = Answer(b"%PDF", headers={"Content-Type": "application/pdf"})
    web.routes["/app"] = html("<script>draw()</script>")
    faults = {
        f"{web.url}/absent": "status 404",
        f"{web.url}/a.pdf": "application/pdf",
        f"{web.url}/app": "no text",
        web.url.replace("//", "//me:word@"): "password",
        "a page": "not a full http",
        "http://[": "not a full http",
    }
    for url, words in faults.items():
        result = read(url)
        assert (words in result.error.message, result.sources) == (True, ())


def test_a_page_that_never_ends_meets_the_time_limit_or_stop(read, web):
    cancel = Cancel()
    web.routes["/slow"] = Answer(b"<p>", stalls=True)
    web.routes["/stop"] = lambda _: cancel.set() or web.routes["/slow"]
    assert read(f"{web.url}/slow", timeout=0.2).status == "timeout"
    assert read(f"{web.url}/stop", cancel=cancel).status == "stopped"
