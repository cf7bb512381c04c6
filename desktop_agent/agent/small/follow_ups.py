"""A follow-up keeps the conditions of the question before it, which a small model may drop.

Such a model cannot tell a follow-up from a new question, so the opening words decide.
"""

import re
from collections.abc import Iterator, Sequence

from sqlglot import exp

from desktop_agent.agent.small.dialect import parsed
from desktop_agent.agent.small.job import Done, Job, code_in
from desktop_agent.agent.small.wording import escaped
from desktop_agent_sandbox.protocol.text import some_of

NARROWS = re.compile(
    r"(?i)\W*(?:\w+\W+){0,4}(?:(?:of|among) (?:those|them|these)|davon|darunter|daarvan|parmi eux"
    r"|d'entre e\w+|de (?:ell|es)[oa]s|di (?:quest|quell)[ie]|del[ea]s)\b"
    r"|\W*(?:(?:ok|now|and|but)\W+)?(?:only|just(?! \w+ me\b)|leave out|exclud\w+|without|nur|ohne"
    r"|seulement|uniquement|sans|s[oó]lo|s[oó]|apenas|sin|senza|sem|alleen|zonder)\b"
)
GOES_ON = re.compile(
    r"(?i)\W*(?:and|now|same|(?:what|how) about|und|et|y|e|en)\b|.*\b(?:that|it|those) (?:by|per)\b"
)
WIDENS = re.compile(r"(?i)\b(?:all|overall|altogether|every\w*|whole|in total|insgesamt)\b")
SPLITS = re.compile(r"(?i)\b(?:by|per|each|which|who|split|pro|je|nach|par|por)\b")
OF_A_DAY = re.compile(r"(?i)(?:day\w*|isodow)\(")
# After "And", a longer request may well be a question of its own.
MOST_WORDS = 6


def with_conditions(job: Job, query: str) -> str:
    before, now = _last_query(job), _select(query)
    is_plain = NARROWS.match(job.request) or len(job.request.split()) <= MOST_WORDS
    if not (before and now and is_plain and _builds_on(job.request)):
        return query
    if _source(before) != _source(now):
        return query
    kept = now.copy().where(*_lost(before, now))
    is_one_figure = not before.args.get("group") and before.selects[0].find(exp.AggFunc)
    if is_one_figure and NARROWS.match(job.request) and not SPLITS.search(job.request):
        _ungroup(kept)
    return query if kept == now else kept.sql("duckdb", pretty=True)


def _ungroup(select: exp.Select) -> None:
    """Asked for only the northern customers, the model gives a figure for each of them."""
    figures = [each for each in select.selects if each.find(exp.AggFunc)]
    if figures and select.args.get("where") and not select.find(exp.Limit, exp.Having):
        for clause, value in (("expressions", figures), ("group", None), ("order", None)):
            select.set(clause, value)


def told(job: Job, query: str) -> Done:
    """Which of the last question's conditions it keeps, and a warning of those that it has lost."""
    before, now = _last_query(job), _select(query)
    if not (before and now):
        return Done("")
    kept = _listed([each for each in _conditions(before) if each in _conditions(now)])
    lost = _listed(list(_lost(before, now))) if _builds_on(job.request) else ""
    warning = (
        f"Your last question had a condition on {lost}, and this answer has none. "
        "If you meant to keep it, ask again in full."
    )
    text = f"This keeps your last question's condition on {escaped(kept)}."
    return Done(text * bool(kept), (warning,) * bool(lost))


def _builds_on(request: str) -> bool:
    return bool(NARROWS.match(request) or GOES_ON.match(request)) and not WIDENS.search(request)


def _listed(conditions: Sequence[exp.Expr]) -> str:
    return some_of([name.replace("_", " ") for name in sorted(_names(conditions))])


def _last_query(job: Job) -> exp.Select | None:
    return next((_select(code_in(reply).rstrip(";")) for _, reply in job.earlier()[-1:]), None)


def _select(query: str) -> exp.Select | None:
    return tree if isinstance(tree := parsed(query), exp.Select) else None


def _source(select: exp.Select) -> str:
    return clause.this.name.lower() if (clause := select.args.get("from_")) else ""


def _names(parts: Sequence[exp.Expr]) -> set[str]:
    """A date's weekday counts as a column of its own, since it takes the place of no period."""
    columns = (column for part in parts for column in part.find_all(exp.Column))
    return {
        "the day" if OF_A_DAY.match(str(column.parent)) else column.name.lower()
        for column in columns
    }


def _limited(select: exp.Select) -> set[str]:
    """The columns by which it picks or groups rows."""
    return _names(list(select.find_all(exp.Where, exp.Group, exp.CountIf, exp.Case)))


def _conditions(select: exp.Select) -> list[exp.Expr]:
    """Without their tables, for which two queries may have other names."""
    if not (where := (select := select.copy()).args.get("where")):
        return []
    for column in where.find_all(exp.Column):
        if column.parent_select is select:
            column.set("table", None)
    return list(where.this.flatten()) if isinstance(where.this, exp.And) else [where.this]


def _lost(before: exp.Select, now: exp.Select) -> Iterator[exp.Expr]:
    has_year = now.find(exp.Year) or re.search(r"\b(?:19|20)\d\d\b", now.sql())
    for condition in _conditions(before):
        # Another month is one of the same year.
        if not _names([condition]) & _limited(now) or (condition.find(exp.Year) and not has_year):
            yield condition
