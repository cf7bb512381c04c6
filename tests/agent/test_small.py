"""What the program does for a small model."""

import json
import re

import pytest

from desktop_agent.agent.privacy import FolderView
from desktop_agent.agent.small.form import figures_for, filled_in, read_form, tidy
from desktop_agent.agent.small.path import is_small
from desktop_agent.agent.small.python.grammars import code_that_sets
from desktop_agent.agent.small.python.mending import mend
from desktop_agent.agent.small.python.preload import preload
from desktop_agent.agent.small.tables import tables_in
from desktop_agent.folder import Listing
from desktop_agent.models.client import Traits
from desktop_agent.settings import ModelChoice
from desktop_agent_sandbox.protocol.tables import Column, FileInfo, TableInfo


def profile(path, **sheets):
    tables = [TableInfo(s, 1, tuple(Column(c, "number") for c in cs)) for s, cs in sheets.items()]
    return {path: FileInfo(path, tables=tuple(tables))}


FOLDER = (
    profile("jan.csv", a=["Region", "Revenue"])
    | profile("feb.csv", a=["Region", "Revenue"])
    | profile("people.xlsx", Notes=["Text"], Pay=["Name", "Base salary"])
)


@pytest.mark.parametrize(
    ("task", "loading"),
    [
        ("Revenue and base salary", "df2 = read_table("),
        ("Mean base_salary?", "df = read_table('people.xlsx', sheet='Pay')"),
        ("Revenue by regions", "read_table(['feb.csv', 'jan.csv'])"),
    ],
)
def test_the_table_that_the_request_is_about_is_loaded(task, loading):
    assert loading in preload(task, tables_in(FolderView(Listing(()), FOLDER), task)).code


@pytest.mark.parametrize(
    ("billions", "address", "setting", "small"),
    [
        (1.7, "", "auto", True),
        (8, "", "auto", False),
        (14.8, "http://127.0.0.1:1", "auto", True),
        (32, "http://127.0.0.1:1", "auto", False),
        (None, "http://127.0.0.1:1", "auto", False),
        (70, "", "on", True),
        (1, "", "off", False),
    ],
)
def test_only_a_model_known_to_be_small_gets_the_help(billions, address, setting, small):
    traits = Traits("m", 8192, billions_of_parameters=billions)
    assert is_small(ModelChoice("openai/m", address, small=setting), traits) is small


@pytest.mark.parametrize(
    ("written", "run"),
    [
        ("df[['année', 'base_salary']]", "df[['Année', 'Base salary']]"),
        ("df['année'] = 1\ndf['année']", "df['année'] = 1\ndf['année']"),
        ("pd.read_csv('data.csv')", "df"),
        ("pd.read_csv('may.csv')", "pd.read_csv('may.csv')"),
        ("skew(x)", "from scipy.stats import skew\nskew(x)"),
        ("skew = 1\nskew", "skew = 1\nskew"),
        ("a = 1\nb = a + 1", 'a = 1\nb = a + 1\nprint("b:", b)'),
        ("a = 1\na\nplt.show()", 'a = 1\na\nprint("a:", a)\nplt.show()'),
        ("a.idxmax()\nplt.show()", 'a.idxmax()\nprint("highest:", a.idxmax())\nplt.show()'),
        ("plt.plot(df.a)", "plt.plot(df.a)"),
        ("df.groupby(df['année']).mean()", "df.groupby(df['Année']).mean(numeric_only=True)"),
        ("a[b].corr(method='kendall',)", "a[b].corr(numeric_only=True, method='kendall',)"),
        ("df.corr(numeric_only=False)", "df.corr(numeric_only=False)"),
        ("a.corr(df.b), df_scaled.mean()", "a.corr(df.b), df_scaled.mean()"),
        ("oops(", "oops("),
    ],
)
def test_slips_are_mended_and_nothing_else_is_touched(written, run):
    assert mend(written, ["Année", "Base salary"], ["a.csv"], results=[]) == run


@pytest.mark.parametrize(
    ("task", "form"),
    [
        ("Answer as Total: <amount>, Best region: {name}", "Total: _ Best region: _"),
        ("Use the format sum[x]", "sum[_]"),
        ("Give @low[a] @high[b]. Example: @low[3]", "@low[_] @high[_]"),
        ("What is df[col] at row[3]? Price: [EUR]", ""),
    ],
)
def test_a_form_for_the_answer_is_recognised(task, form):
    assert " ".join(blank.filled("_") for blank in read_form(task).blanks) == form


def as_pattern(grammar, rule="root"):
    """These grammars have no recursion, so each is a regular expression."""

    def translate(token):
        if token[0].startswith('"'):
            return f"(?:{re.escape(json.loads(token[0]))})"
        if token[0][0].isalpha():
            return f"(?:{as_pattern(grammar, token[0])})"
        return token[0].strip()

    body = dict(line.split(" ::= ") for line in grammar.splitlines())[rule]
    return re.sub(r'"(\\.|[^"])*"|\[(\\.|[^]])*]|[a-z-]+| ', translate, body)


@pytest.mark.parametrize(
    ("written", "allowed"),
    [
        ("total = 0\nfor x in xs:\n    if x:\n        total += 1\n```", True),
        ("if a:\n    print(a)\nelse:\n    total = 1\nprint(", True),
        ("print(a)\ntotal = 1\n```", False),
        ("other = 1\n```", False),
    ],
)
def test_code_for_a_form_may_nest_but_must_set_each_blank(written, allowed):
    grammar = code_that_sets(read_form("Reply as Total: <amount>").blanks)
    assert bool(re.fullmatch(as_pattern(grammar), written)) is allowed


def test_each_figure_is_rounded_as_asked():
    form = read_form("Reply as A: <a> B: <b>, with a to one decimal place. b has 3 decimals.")
    assert [blank.places for blank in form.blanks] == [1, 3]
    output = "np.float64(23.44591) 0.000123456 7 2025-01-02 v1.234"
    assert tidy(output, None) == "23.45 0.000123 7 2025-01-02 v1.234"


def test_a_blank_never_takes_the_figure_of_another():
    form = read_form("Reply as Low: <number> High: <number>")
    assert filled_in(form, "low: 1.234\nhigh: np.float64(7.0)") == "Low: 1.23\nHigh: 7.0"
    assert filled_in(form, "low: 1.234\nhigh: nan") == "Low: 1.23\nHigh: no value"
    assert filled_in(form, "low: 1.234") == ""
    assert filled_in(read_form("Reply as Mean: <x>"), "mean: 3.981") == "Mean: 3.98"
    assert filled_in(read_form("Reply as Best: <town_name>"), "best: 3") == ""
    assert figures_for(form.blanks[1], "low: 1.234\nhigh: nan") == []
