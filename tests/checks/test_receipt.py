from desktop_agent.events import Answered
from desktop_agent.history.receipt_text import plain_note, receipt_details, receipt_line
from desktop_agent_sandbox.protocol.tables import Note
from tests.happened import events
from tests.scripted import answer, code


def test_a_figure_that_no_step_produced_is_marked(ask, task, folder):
    (folder / "a.csv").write_text("n\n10\n20\n30\n")
    run = ask(code("print(read_table('a.csv').n.sum())"), answer("The sum is 60, up 14%."))

    (answered,) = events(task, Answered)
    assert run.unverified == ["14%"]
    assert [(figure.text, figure.step) for figure in answered.figures] == [("60", 1), ("14%", None)]
    assert receipt_line(answered).startswith("Read 1 of 1 data file, 3 rows · 1 warning · 1 figure")


def test_a_typed_in_figure_rests_on_no_file_even_by_way_of_one(ask, task, folder):
    (folder / "a.csv").write_text("n\n1\n")
    ask(
        code("open('x.csv', 'w').write('n\\n975')"),
        code("print(pd.read_csv('x.csv'))"),
        answer("975"),
    )
    line = receipt_line(events(task, Answered)[0])
    assert line == "This answer is based on no file · 1 warning · 1 figure typed in"


def test_the_receipt_says_what_was_read_left_out_and_never_opened(ask, task, folder):
    (folder / "tidy.csv").write_text("k,n\na,1\nb,2\nc,4\nTotal,7\n")
    for name in ("pandas", "open", "duck", "unread"):
        (folder / f"{name}.csv").write_text("k,v\na,1\na,2\nb,x\n")

    ask(
        code("import duckdb; read_table('tidy.csv'); open('open.csv').read()"),
        code("duckdb.sql(\"select * from 'duck.csv'\").fetchall(); t = pd.read_csv('pandas.csv')"),
        answer("Done."),
    )

    (answered,) = events(task, Answered)
    assert receipt_line(answered).startswith(
        "Read 4 of 5 data files, at least 9 rows · 1 total row"
    )
    details = "\n".join(receipt_details(answered))
    assert "Not opened: unread.csv" in details


def test_a_note_is_shown_without_the_argument_that_it_names_for_the_model():
    told = ("No header found (header=0 takes the first row)", "Only 5 rows read (nrows=)")
    quoted = '1 line left out: "Prices (rate=5)"'

    shown = [plain_note(Note("layout", text)) for text in (*told, quoted)]

    assert shown == ["No header found", "Only 5 rows read", quoted]
