"""The network is off until the person turns it on, and code that misses it leads to the offer."""

from desktop_agent.events import ALLOW, REFUSE, Asked, Noted
from desktop_agent.history.receipt_text import NETWORK_WARNING
from desktop_agent.settings import RunLimits
from desktop_agent.tools.person import Person
from tests.happened import events, results
from tests.scripted import answer, code
from tests.sites import Site, this_computer, without_download_settings

PLOT = """
prices = pd.DataFrame({t: pd.read_csv(f"{url}/{t}.csv", index_col=0).close for t in tickers})
(prices / prices.iloc[0]).plot(title="AAPL and META, normalised")
print((prices.iloc[-1] / prices.iloc[0]).tolist())
"""


def test_plot_aapl_and_metas_normalised_stock_prices(ask, task, model, monkeypatch):
    without_download_settings(monkeypatch)
    with Site(this_computer()) as site:
        site.pages["/AAPL.csv"] = b"date,close\n2025-01-02,200\n2025-01-03,250\n"
        site.pages["/META.csv"] = b"date,close\n2025-01-02,600\n2025-01-03,300\n"
        hidden = "import urllib.request\ntry: urllib.request.urlopen(url)\nexcept OSError: pass"
        attempts = [
            code(hidden),
            code("import socket; socket.gethostbyname('prices.invalid')"),
            code(f"exec 3</dev/tcp/{site.url[7:].replace(':', '/')}", language="bash"),
            code(f"await fetch('{site.url}')", language="javascript"),
            code(f"select * from '{site.url}/AAPL.csv'", language="sql"),
        ]
        start = code(f"url, tickers = {site.url!r}, ['AAPL', 'META']; plt.plot([1]);")

        ask(start, *attempts, answer("There is no network."), limits=RunLimits(step_retries=9))

        told = ["--allow-network" in result.notice for result in results(task)]
        assert told == [False] + [True] * len(attempts)
        assert sum("--allow-network" in note.text for note in events(task, Noted)) == 1

        summary = ask(
            code(PLOT),
            code(PLOT),
            answer("AAPL rose to 1.25, and META fell to 0.5."),
            request="plot AAPL and META's normalised stock prices",
            person=Person(ask=lambda asked, cancel: ALLOW),
        )

        assert [asked.warning for asked in events(task, Asked)] == [NETWORK_WARNING]
        assert "try again" in model.last_told(-2)
        assert "same step twice" not in model.last_told()
        assert results(task)[-1].stdout == "[1.25, 0.5]\n"
        assert (summary.outcome, len(summary.charts), task.network) == ("completed", 1, True)

        site.requests.clear()
        ask(code(PLOT), answer("It is off."), person=Person(ask=lambda asked, cancel: REFUSE))

        assert "keep it off" in model.last_told()
        assert (site.requests, task.network) == ([], False)
