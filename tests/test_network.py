"""Behind a company's proxy and its inspection of TLS, all works, or the message names the cause."""

import json
import os
import ssl
import sys
from contextlib import closing

import pytest
from msgspec.structs import replace
from packaging.requirements import Requirement

from desktop_agent import network
from desktop_agent.cancel import Cancel, no_progress
from desktop_agent.coroutines import wait_for
from desktop_agent.engines.packages import wheels
from desktop_agent.engines.packages.index import download_variables
from desktop_agent.engines.remedies import installation_failed
from desktop_agent.engines.session.network import network_variables
from desktop_agent.models.catalogue import OFFERS
from desktop_agent.models.litellm_loader import litellm
from desktop_agent.models.service import Models
from desktop_agent.problems import Problem
from desktop_agent.runs.web_tools import try_search
from desktop_agent.settings import ModelChoice, Web
from desktop_agent.tools.mcp.sources import mcp_sources
from desktop_agent.tools.tool import ToolFailed
from desktop_agent.tools.web import pages
from desktop_agent_sandbox.protocol.messages import Platform
from tests.company import HOST, URL, Company
from tests.models.mock_server import MockServer
from tests.models.stand_ins import Hub, as_ollama
from tests.models.test_providers import WIRES
from tests.sites import Index, without_download_settings
from tests.tools import sdk_server
from tests.tools.test_mcp import served
from tests.web_mocks import MockWeb


@pytest.fixture
def company(tmp_path, monkeypatch):
    without_download_settings(monkeypatch)
    with closing(Company(tmp_path, monkeypatch)) as company:
        company.set_system_proxy()
        yield company


@pytest.fixture
def server(company):
    with closing(MockServer()) as server:
        company.serve(server.url)
        yield server


@pytest.fixture
def models(places, tmp_path):
    with closing(Models(replace(places, cache=tmp_path / "cache"))) as models:
        yield models


@pytest.fixture
def greet(server, models, monkeypatch, tmp_path):
    def greet(wire=WIRES["openai"], url=URL):
        monkeypatch.setenv("WATSONX_IAM_URL", f"{url}/identity/token")
        server.routes["/identity/token"] = {"access_token": "token", "expires_in": 3600}
        server.routes[wire.path] = wire.stream(True)
        choice = ModelChoice(wire.name, url + wire.base, "text", **wire.choice)
        # litellm remembers the token that a key got from IBM.
        return models.test(choice, f"key-{tmp_path.name}", no_progress, Cancel())

    return greet


@pytest.fixture
def ask_a_model(greet):
    return lambda: "It works" in greet()


@pytest.fixture
def download_a_model(server, models, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", URL)
    hub, server.url = Hub(server), URL
    return lambda: models.download(OFFERS[-1], no_progress, Cancel()).read_bytes() == hub.content


@pytest.fixture
def fetch_a_package(company, monkeypatch, tmp_path):
    platform, home = Platform("3.11.0", "x86_64", 36, {}), tmp_path / "packages" / "tiny"
    home.parent.mkdir()

    def fetch():
        found = wheels.resolve([Requirement("tiny")], {}, platform, tmp_path, Cancel())
        homes = {("tiny", found["tiny"]): home}
        wheels.fetch(homes, {}, platform, tmp_path, lambda _: None, Cancel())
        return any(home.rglob("tiny.py"))

    with Index(monkeypatch, tmp_path) as index:
        index.publish("tiny", {"tiny.py": ""})
        company.serve(index.url)
        monkeypatch.setenv("PIP_INDEX_URL", f"{URL}/simple")
        yield fetch


@pytest.fixture
def web(company):
    with closing(MockWeb()) as web:
        web.page("/rate", "The rate", "It is 2.5%.")
        company.serve(web.url)
        yield web


@pytest.fixture
def search(web):
    return lambda: "1 result" in try_search(Web("searxng", URL), Cancel())


@pytest.fixture
def read_a_page(web):
    return lambda: wait_for(pages.read(f"{URL}/rate", (HOST,)), Cancel()).title == "The rate"


@pytest.fixture
def open_an_mcp_server(company, tmp_path):
    file = tmp_path / "mcp.json"
    file.write_text(json.dumps({"mcpServers": {"ours": {"url": f"{URL}/mcp"}}}))

    def open_it():
        with mcp_sources(file)[0].open(Cancel()) as tools:
            return bool(tools)

    with served(sdk_server.build().streamable_http_app(host=HOST)) as url:
        company.serve(url)
        yield open_it


@pytest.fixture(
    params=[
        *("ask_a_model", "download_a_model", "fetch_a_package"),
        *("search", "read_a_page", "open_an_mcp_server"),
    ]
)
def reach_out(request):
    return request.getfixturevalue(request.param)


def failure_of(work):
    with pytest.raises((Problem, ToolFailed)) as raised:
        work()
    return str(raised.value)


def test_the_systems_proxy_and_authorities_apply(reach_out, company):
    company.install_authority()
    assert reach_out()
    assert set(company.tunnels) == {f"{HOST}:443"}
    assert not [name for name in os.environ if name.lower().endswith("_proxy")]


def test_an_authority_that_is_not_trusted_is_named(reach_out):
    said = failure_of(reach_out)
    assert "certificate of" in said
    assert "SSL_CERT_FILE" in said


def test_a_proxy_that_is_not_there_is_named(reach_out, company):
    company.close()
    assert "through the proxy" in failure_of(reach_out)


def test_a_proxy_gets_its_password_which_no_message_shows(reach_out, company, monkeypatch):
    company.install_authority()
    company.password = "ann:right-word"
    monkeypatch.setenv("HTTPS_PROXY", f"http://ann:wrong-word@{company.proxy}")
    said = failure_of(reach_out)
    assert "wants a name and a password" in said
    assert "wrong-word" not in said

    monkeypatch.setenv("HTTPS_PROXY", f"ann:right-word@{company.proxy}")
    assert reach_out()


@pytest.mark.parametrize("wire", WIRES.values(), ids=WIRES)
def test_each_provider_is_reached_once_the_authority_is_trusted(wire, greet, company, server):
    assert f"The certificate of {HOST} is not trusted" in failure_of(lambda: greet(wire))
    assert server.asked == []
    company.install_authority()
    assert "It works" in greet(wire)


@pytest.mark.parametrize("wire", WIRES.values(), ids=WIRES)
def test_a_model_on_this_computer_is_never_proxied(wire, greet, company, server, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", company.proxy)
    assert "It works" in greet(wire, server.url)
    assert company.tunnels == []


def test_servers_are_found_here_and_beyond_the_proxy(server, company, models, monkeypatch):
    company.install_authority()
    monkeypatch.setenv("DESKTOP_AGENT_LOCAL_SERVERS", f"{as_ollama(server).url},{URL}")
    monkeypatch.setattr("desktop_agent.models.local_servers.fetch.__defaults__", (None, 30, None))
    assert [found.address for found in models.local_servers()] == [server.url, URL]
    assert set(company.tunnels) == {f"{HOST}:443"}


def test_a_site_that_the_proxy_forbids_is_named(greet):
    said = failure_of(lambda: greet(url="https://forbidden.test"))
    assert "did not let the request through to forbidden.test (403 Forbidden)" in said


@pytest.mark.parametrize(
    ("variable", "form"),
    [
        *((variable, "text") for variable in network.TRUST_VARIABLES),
        ("SSL_CERT_FILE", "binary"),
        ("SSL_CERT_FILE", "beside a damaged one"),
    ],
)
def test_a_variable_can_name_the_authority(variable, form, ask_a_model, company, monkeypatch):
    text = company.authority.read_text()
    damaged = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
    content = {
        "text": text.replace("\n", "\r\n").encode(),
        "binary": ssl.PEM_cert_to_DER_cert(text),
        "beside a damaged one": f"Société\n{damaged}{text}".encode(),
    }
    company.authority.write_bytes(content[form])
    monkeypatch.setenv(variable, str(company.authority))
    # litellm reads the variable too, when it makes a client.
    litellm().in_memory_llm_clients_cache.flush_cache()
    assert ask_a_model()


@pytest.mark.parametrize(
    ("host", "is_proxied"),
    [
        *((host, False) for host in ("localhost:80", "127.0.0.2", "[::1]:8080", "0.0.0.0:11434")),
        *(
            (host, False)
            for host in ("wiki", "AI.corp.test", "10.2.3.4", "172.16.0.9", "a.own.test")
        ),
        *((host, True) for host in (HOST, "corp.test.other.test", "110.2.3.4", "localhost.test")),
    ],
)
def test_the_systems_exceptions_hold_beside_no_proxy(host, is_proxied, company, monkeypatch):
    company.set_system_proxy("<local>", "*.corp.test", "10.*", "172.16/12")
    monkeypatch.setenv("NO_PROXY", "own.test")
    assert bool(network.proxy_for(f"https://{host}/v1")) == is_proxied


def test_other_programs_are_told_of_the_systems_proxy_and_exceptions(company, monkeypatch):
    company.set_system_proxy("<local>", "*.corp.test", "10.*", "172.16/12", "intra*")
    monkeypatch.setenv("PIP_INDEX_URL", "https://mirror/simple")
    exempt = ".corp.test,10.0.0.0/8,172.16.0.0/12,mirror,localhost,127.0.0.1,::1"
    # A sandbox reaches a proxy on loopback through a port of its own.
    told = {company.proxy: download_variables(), "localhost:3129": network_variables()}
    for proxy, variables in told.items():
        assert variables["https_proxy"] == variables["HTTPS_PROXY"] == f"http://{proxy}"
        assert variables["no_proxy"] == variables["NO_PROXY"] == exempt


@pytest.mark.parametrize("proxy", ["socks5://127.0.0.1:1", "http://[", "http://127.0.0.1:port"])
def test_a_proxy_that_cannot_be_used_is_named(proxy, ask_a_model, monkeypatch):
    monkeypatch.setenv("https_proxy", proxy)
    assert "not an HTTP proxy" in failure_of(ask_a_model)


def test_a_build_that_fails_on_a_certificate_says_so():
    log = ["SSLError(1, '[SSL: CERTIFICATE_VERIFY_FAILED] unable to get local issuer')", *"x" * 9]
    assert "certificate of the package index" in installation_failed("Docker", log).cause
    assert "certificate" not in installation_failed("Docker", ["No space left on device"]).cause


def test_only_what_macos_trusts_is_taken_from_the_keychain(company, tmp_path, monkeypatch):
    trusted, other = company.authority, tmp_path / "site.pem"
    security = tmp_path / "security"
    security.write_text(
        f'#!/bin/sh\ncase $1 in find-certificate) cat "{other}" "{trusted}";;\n'
        f'verify-cert) cmp -s "$3" "{trusted}";; esac\n'
    )
    security.chmod(0o755)
    monkeypatch.setattr(network, "SECURITY", str(security))
    monkeypatch.setattr(network, "_from_keychain", network._from_keychain.__wrapped__)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        found = network.PEM.findall(network.authorities())
    assert trusted.read_text().strip() in found
    assert network.PEM.findall(other.read_text())[0] not in found
