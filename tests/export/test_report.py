"""The report is whole by itself, says what was read, and shows all markup as text."""

import hashlib

import lxml.html
import nbformat
from markdown_it import MarkdownIt

from desktop_agent.events import Compared, RunEnded
from desktop_agent.export.markup import table_html
from desktop_agent.presets.format import Preset
from desktop_agent.runs import delivery
from desktop_agent.service.export import export_task
from desktop_agent_sandbox.protocol.tables import Column, Grid
from tests.happened import events
from tests.scripted import answer, code

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"
ANSWER = (
    f"The **sum** is 12, up 987.65%. {MARKUP} ![pixel](http://example.invalid/p.png) "
    '[site](javascript:alert(3))\n\n```"><script>\ncode\n```'
)


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def test_markup_stays_text_and_nothing_is_fetched(ask, service, task, folder):
    name = "<b onclick=alert(4)>.csv"
    (folder / name).write_text(f"<u>Item</u>,Count\n{MARKUP},5\nplain,7\n")
    source = f"t = read_table({name!r})\nprint({MARKUP!r}, t.Count.sum())\n"
    source += "plt.bar([1, 2], t.Count)\nplt.title('\" onload=\"alert(5)')\nt"
    ask(code(source, caption=MARKUP), answer(ANSWER), request=f"</title>{MARKUP}")

    page = lxml.html.fromstring(export_task(service, task.id, "html"))

    assert not page.xpath("//script | //a | //link | //u | //@*[starts-with(name(), 'on')]")
    assert [source[:22] for source in page.xpath("//@src")] == ["data:image/png;base64,"]
    for place in ("//td", "//h3", "//pre", "//p[@class='request']", "//p[strong='sum']"):
        assert any(MARKUP in element.text_content() for element in page.xpath(place)), place
    assert page.xpath("//span[@class='unverified']/text()")[0] == "987.65%"
    assert "Read 1 of 1 data file, 2 rows" in page.text_content()
    assert page.xpath("//tr[td=$name]//code/text()", name=name) == [
        sha256((folder / name).read_bytes())
    ]

    cells = nbformat.reads(export_task(service, task.id, "ipynb").decode(), 4).cells
    drawn = [MarkdownIt().render(cell.source) for cell in cells if cell.cell_type == "markdown"]
    drawn += [
        out.get("data", {}).get("text/html", "") for c in cells for out in c.get("outputs", ())
    ]
    notebook = lxml.html.fromstring("".join(drawn))
    assert not notebook.xpath("//script | //a | //img | //u | //b")
    assert notebook.xpath("//td/text()")[0] == MARKUP


def test_the_report_says_what_reached_the_folder(ask, service, task, folder):
    for name in ("junk.txt", "old.txt"):
        (folder / name).write_text(name)
    summary = ask(code("rm junk.txt; mv old.txt kept.txt; ls >n.txt", language="bash"), answer("."))
    service.changes.discard(summary.run, ["junk.txt"])

    page = lxml.html.fromstring(export_task(service, task.id, "html"))

    assert [row.xpath("td/text()") for row in page.xpath("//table[.//th='State']//tr[td]")] == [
        ["junk.txt", "deleted", "discarded"],
        ["kept.txt", "moved from old.txt", "waiting, not applied"],
        ["n.txt", "new", "applied"],
    ]


def test_hashes_are_of_the_inputs_as_the_run_read_them(ask, service, task, folder, monkeypatch):
    monkeypatch.setattr(delivery, "HASHED_BYTES", 1000)
    before = {"kept.csv": b"n\n1\n", "edited.csv": b"n\n2\n", "gone.csv": b"n\n3\n"}
    for name, content in (before | {"huge.csv": b"n\n" + b"4\n" * 1000}).items():
        (folder / name).write_bytes(content)
    (folder / "unread.csv").write_text("n\n5\n")
    work = f"import os\nfor name in {[*before, 'huge.csv']}: read_table(name)\n"
    work += "open('edited.csv', 'w').write('n\\n9\\n')\nos.remove('gone.csv')"

    ask(code(work), answer("Done."), apply="all")
    (folder / "kept.csv").write_text("n\n100\n")

    (ended,) = events(task, RunEnded)
    hashes = {each.path: each.sha256 for each in ended.inputs}
    assert hashes == {name: sha256(content) for name, content in before.items()} | {"huge.csv": ""}
    report = export_task(service, task.id, "html").decode()
    assert sha256(before["kept.csv"]) in report
    assert "Not hashed: it is too large" in report


def test_a_wide_table_loses_no_column_and_a_long_one_says_that_it_is_cut():
    columns = tuple(Column(f"Column {n}", "number") for n in range(30))
    grid = Grid(columns, tuple([n + 0.25] * 150 for n in range(30)), 5000)

    page = lxml.html.fromstring(table_html(grid))

    bands = [table.xpath(".//th/text()") for table in page.xpath("//table")]
    assert {band[0] for band in bands} == {"Column 0"}
    assert [name for band in bands for name in band[1:]] == [c.name for c in columns[1:]]
    assert max(map(len, bands)) < 10
    assert "The first 100 of 5,000 rows" in page.text_content()


def test_a_preset_run_is_reported_with_its_differences_and_no_model(service, folder):
    source = "read_table('sales.csv')"
    service.presets.add(Preset("Pack", "script", folder=str(folder), code=source))
    for count in (5, 8):
        (folder / "sales.csv").write_text(
            "Item,Count\n" + "".join(f"{item},{count}\n" for item in "abcdefgh")
        )
        run = service.presets.run("Pack").run

    task = service.open_task(service.task_of(run))
    page = lxml.html.fromstring(export_task(service, task.id, "html"))

    differences = [each for each in events(task, Compared) if each.table]
    assert differences[0].text in page.text_content()
    assert len(page.xpath("//table")) == len(differences) + 2
    assert "No model" in page.text_content()
