"""Charts and saved tables. The model fills in a small plan, and the app writes the code."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import Annotated, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from desktop_agent.agent.prompts import prompt
from desktop_agent.agent.small import queries, wording
from desktop_agent.agent.small.connections import step_for
from desktop_agent.agent.small.job import KIND, Declined, Done, Job
from desktop_agent.agent.small.queries import Attempt, Chosen, Wanted
from desktop_agent.agent.small.tables import NUMBERS, mention, mentions
from desktop_agent.checks.cells import words
from desktop_agent.events import StepResult
from desktop_agent.tools.tool import Call
from desktop_agent_sandbox.protocol.tables import Grid
from desktop_agent_sandbox.protocol.text import counted

P = TypeVar("P", bound=Struct)

PLAN_TOKENS = 300
MOST_BARS = 200
Name = Annotated[str, Meta(min_length=1, max_length=80)]
# In quotes, or else one word.
_FILE = r"""(?i)["'“‘«„]([^"'“”‘’«»\n]+\.(?:{0}))["'”’»“]|([\w./-]+\.(?:{0}))\b"""
PICTURE, TABLE = (re.compile(_FILE.format(kinds)) for kinds in ("png|jpg|svg|pdf", "xlsx|csv"))
MERGES = ("merge", "combine", "stack", "join", "consolidate", "together")
# Any other word may be a condition, which the model has to write.
_PLAIN = (
    "a all an and as big call called can could csv csvs excel export exports file files for i in "
    "into it me month monthly months my name named new of one our please put quarter quarterly "
    "quarters report reports result save sheet sheets single spreadsheet spreadsheets table the "
    "them then these those to weekly workbook workbooks you two three four five six twelve"
)
PLAIN_WORDS = frozenset(_PLAIN.split())


class ChartPlan(Struct, forbid_unknown_fields=True):
    type: Literal["bar", "line", "pie", "scatter", "histogram"]
    title: Name


class SavePlan(Struct, forbid_unknown_fields=True):
    file: Name


def fill_in(job: Job, plan: type[P], kind: str, order: str, attempt: int = 0) -> P:
    (shape,) = msgspec.json.schema_components([plan])[1].values()
    form = {"type": "json_schema", "json_schema": {"name": "plan", "schema": shape}}
    reply = job.ask(job.thread(f"{KIND} {kind}", order), PLAN_TOKENS, attempt, response_format=form)
    try:
        return msgspec.json.decode(reply[reply.find("{") : reply.rfind("}") + 1], type=plan)
    except msgspec.MsgspecError:
        raise Declined("The model gave no plan that can be used.") from None


def carry_out(job: Job, caption: str, lines: Sequence[str]) -> StepResult:
    result = job.loop.step(Call("python", "\n".join(lines), caption))
    if result.status != "ok":
        raise Declined(result.error.message if result.error else result.notice)
    return result


def inside(path: str) -> str:
    path = posixpath.normpath(path.strip().replace("\\", "/"))
    if path.startswith(("/", "..", "~")) or not path.isprintable():
        raise Declined(f"The model chose {path!r}, which is not in your folder.")
    return path


def chart(job: Job) -> Done:
    plan = fill_in(job, ChartPlan, "chart", prompt("small_chart"))
    aim, unfit = "The labels, then the numbers to draw", _no_series
    if plan.type in ("scatter", "histogram"):
        aim = "The x and the y of each row" if plan.type == "scatter" else "The value of each row"
        unfit = _no_points if plan.type == "scatter" else _no_number
    chosen = queries.choose(job, Wanted("chart", aim, unfit=unfit))
    grid = queries.run(job, chosen.readings[0])
    lines = _drawing(plan, grid)
    saved = [inside(name) for name in _named(PICTURE, job.request)[-1:]]
    lines += [f"plt.savefig({name!r}, bbox_inches='tight')" for name in saved]
    carry_out(job, "Draw the chart", lines)
    told = [f"The chart above is saved as {wording.link(name)}." for name in saved]
    told = told or ["The chart is above."]
    if plan.type not in ("scatter", "histogram"):
        told.append(wording.result(job, grid))
    return Done("\n\n".join(told), chosen.warnings)


def _numbers(grid: Grid) -> list[str]:
    return [column.name for column in grid.columns if column.type in NUMBERS]


def _no_number(grid: Grid) -> str:
    return "" if _numbers(grid) else "Select a column of numbers."


def _no_points(grid: Grid) -> str:
    return "" if len(_numbers(grid)) > 1 else "Select two columns of numbers."


def _no_series(grid: Grid) -> str:
    if not grid.rows:
        return "It gave no rows. Use the table that has both the labels and the numbers."
    if len(grid.columns) < 2 or not _numbers(grid):
        return "Select a column of labels and a column of numbers."
    repeats = len(set(zip(*grid.cells[:-1], strict=True))) < len(grid.cells[0])
    return "Add the numbers up, with GROUP BY." if repeats else ""


def _drawing(plan: ChartPlan, grid: Grid) -> list[str]:
    numbers, title = _numbers(grid), f"plt.title({plan.title!r})"
    if plan.type == "histogram":
        return [f"sql_result[{numbers[0]!r}].plot.hist()", title, _axis("x", numbers[0])]
    if plan.type == "scatter":
        x, y = numbers[:2]
        return [f"sql_result.plot.scatter({x!r}, {y!r})", title, _axis("x", x), _axis("y", y)]
    labels = [column for column in grid.columns if column.type not in NUMBERS] or grid.columns[:1]
    x, *series = (column.name for column in labels)
    values = [name for name in numbers if name != x]
    if len(set(grid.cells[grid.columns.index(labels[0])])) == grid.rows:
        data = f"sql_result.set_index({x!r})[{values if values[1:] else values[0]!r}]"
    else:
        split = (series or values)[0]
        data = f"sql_result.pivot_table({values[-1]!r}, {x!r}, {split!r}, aggfunc='sum')"
    lines = [f"data = {data}"]
    if plan.type == "pie":
        return [*lines, "data.plot.pie(subplots=True, ylabel='', autopct='%.0f%%')", title]
    is_line = plan.type == "line" or grid.rows > MOST_BARS
    if labels[0].type != "text" or (is_line and str(grid.cells[0][0])[:1].isdigit()):
        lines.append("data = data.sort_index()")
    if labels[0].type == "date" and not is_line:
        lines.append("data.index = data.index.astype(str)")
    lines.append(f"data.plot.{'line' if is_line else 'bar'}()")
    return [*lines, title, _axis("x", x), _axis("y", values[-1])]


def _axis(which: str, column: str) -> str:
    return f"plt.{which}label({wording.label(column)!r})"


def save(job: Job) -> Done:
    path = _destination(job)
    if stack := _only_merged(job):
        query = f"SELECT * FROM {stack}"
        chosen = Chosen([Attempt(query, step_for(query, job.tables), None, ())])
    else:
        chosen = queries.choose(job, Wanted("save", "The rows to save"))
    grid = queries.run(job, chosen.readings[0])
    if not grid.rows:
        raise Declined("No file was made, as no row fits the model's query.")
    own = {name: column.name for table in job.tables for name, column in table.columns.items()}
    names = {c.name: own[c.name] for c in grid.columns if own.get(c.name, c.name) != c.name}
    table = f"sql_result.rename(columns={names!r})" if names else "sql_result"
    carry_out(job, "Save the table", [f"write_table({table}, {path!r})"])
    columns = ", ".join(wording.escaped(names.get(c.name, c.name)) for c in grid.columns)
    holds = job.gate.text(f" It has {counted(grid.rows, 'row')}, with the columns {columns}.")
    return Done(f"I made {wording.link(path)}.{holds}", chosen.warnings)


def _only_merged(job: Job) -> str:
    """The table whose files are to be merged as they are. The model would pick or add up rows."""
    named = [table for table in job.tables if mentions(job.request, table.name)]
    stacks = [table for table in named or job.tables if len(table.sources) > 1]
    if len(stacks) != 1 or named[1:]:
        return ""
    (stack,) = stacks
    said = re.sub(r"(?is)\b(?:chart|plot|graph)\b.*", "", TABLE.sub("", job.request))
    # Such as the year of every file, or how many there are.
    shared = set.intersection(*(set(words(source.path)) for source in stack.sources))
    rest = set(words(said)) - shared - {str(len(stack.sources))} - PLAIN_WORDS
    is_merge = any(word.startswith(MERGES) for word in rest)
    return stack.name if is_merge and all(word.startswith(MERGES) for word in rest) else ""


def names_only_new_tables(job: Job) -> bool:
    named, paths = _named(TABLE, job.request), [file.path for file in job.run.listing.files]
    return bool(named) and not any(_is_among(name, paths, job.request) for name in named)


def _is_among(name: str, paths: Iterable[str], request: str) -> bool:
    """`name` may be only the last word of a name with spaces, in which several files can end."""
    ending = re.compile(rf"(?i)(?<![^\W_]){re.escape(name)}\Z")
    fitting = [posixpath.basename(path).casefold() for path in paths if ending.search(path)]
    return len(fitting) == 1 or any(each in request.casefold() for each in fitting)


def _destination(job: Job) -> str:
    """Never a file that a query can read, however the request names it."""
    sources = {s.path.casefold() for t in job.tables for s in t.sources} - {
        path.casefold() for path in job.view.made
    }
    named = [
        name for name in _named(TABLE, job.request) if not _is_among(name, sources, job.request)
    ]
    path = inside(fill_in(job, SavePlan, "save", prompt("small_save")).file)
    if written := mention(job.request, path):
        # The model puts underscores for spaces.
        path = inside(written)
    is_whole = named and path.endswith(named[-1]) and path in job.request
    if named and not (is_whole and path.casefold() not in sources):
        # Only the model can tell where a name with spaces begins.
        return inside(named[-1])
    stem, suffix = posixpath.splitext(path)
    if suffix.lower() not in (".xlsx", ".csv"):
        stem, suffix = path, ".xlsx"
    taken = sources if named else {file.path.casefold() for file in job.run.listing.files}
    choices = (f"{stem}{suffix}", *(f"{stem} {n}{suffix}" for n in range(2, len(taken) + 3)))
    return next(choice for choice in choices if choice.casefold() not in taken)


def _named(pattern: re.Pattern[str], request: str) -> list[str]:
    return ["".join(found) for found in pattern.findall(request)]
