"""Slips in a small model's code that need no second request."""

import ast
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

STATS = (
    "anderson chi2_contingency f_oneway iqr kendalltau kruskal kstest kurtosis levene linregress "
    "mannwhitneyu norm normaltest pearsonr shapiro skew spearmanr ttest_1samp ttest_ind ttest_rel "
    "zscore"
)
MODULES = {
    "scipy": "stats",
    "scipy.stats": STATS,
    "math": "sqrt",
    "pathlib": "Path",
    "collections": "Counter",
    "sklearn.cluster": "KMeans",
    "sklearn.linear_model": "LinearRegression LogisticRegression",
    "sklearn.metrics": "accuracy_score mean_absolute_error mean_squared_error r2_score",
    "sklearn.model_selection": "train_test_split",
    "sklearn.preprocessing": "LabelEncoder MinMaxScaler OneHotEncoder StandardScaler",
}
IMPORTS = {
    "sns": "import seaborn as sns",
    "sm": "import statsmodels.api as sm",
    "scipy": "import scipy.stats",
    **{
        name: f"import {name}"
        for name in ("glob", "json", "math", "os", "re", "shutil", "statistics")
    },
    **{n: f"from {module} import {n}" for module, names in MODULES.items() for n in names.split()},
}
FINDINGS = {
    "idxmax": "highest",
    "idxmin": "lowest",
    **{method: method for method in ("max", "min", "mean", "median", "count", "nunique")},
}
# Any other name may hold an array, which has a mean too.
OF_A_WHOLE_TABLE = re.compile(
    r".+\.(corr|cov)|(df\d?|.+\.groupby\([^()]*\))\.(mean|median|std|var|skew)"
)
NOT_RESULTS = r"_|df\d?|plt|fig|ax(es|s|\d)?"


class Edit(NamedTuple):
    """Within one line. The parser counts its columns in bytes."""

    line: int
    start: int
    end: int
    text: str


def mend(
    code: str, columns: Collection[str], files: Collection[str], results: Sequence[str]
) -> str:
    """`results` are the variables that must be shown, if the code sets them."""
    try:
        tree = ast.parse(code)
    except (SyntaxError, ValueError, RecursionError):
        return code
    edits = [*_misspelt_columns(tree, columns), *_numbers_only(tree)]
    edits += _invented_files(tree, files) if columns else ()
    lines = code.encode(errors="replace").splitlines()
    for line, start, end, text in sorted(edits, reverse=True):
        lines[line - 1] = lines[line - 1][:start] + text.encode() + lines[line - 1][end:]
    # A last expression must stay last, to be shown.
    last = tree.body[-1] if tree.body else None
    starts_its_line = isinstance(last, ast.Expr) and last.col_offset == 0
    at = last.lineno - 1 if last and starts_its_line else len(lines)
    mended = [line.decode() for line in lines]
    return "\n".join(
        [*_missing_imports(tree), *mended[:at], *_missing_prints(tree, results), *mended[at:]]
    )


def _replacing(node: ast.expr, text: str) -> Iterator[Edit]:
    if node.lineno == node.end_lineno and node.end_col_offset:
        yield Edit(node.lineno, node.col_offset, node.end_col_offset, text)


def _misspelt_columns(tree: ast.Module, columns: Collection[str]) -> Iterator[Edit]:
    """Only where the letters and digits are the same. Anything else is the model's to fix."""
    by_letters: dict[str, list[str]] = {}
    for column in columns:
        by_letters.setdefault(_letters(column), []).append(column)
    lookups = [node for node in ast.walk(tree) if isinstance(node, ast.Subscript)]
    made = {ast.unparse(node.slice) for node in lookups if isinstance(node.ctx, ast.Store)}
    for lookup in lookups:
        of_a_table = isinstance(lookup.value, ast.Name) and re.fullmatch(r"df\d?", lookup.value.id)
        keys = lookup.slice.elts if isinstance(lookup.slice, ast.List) else [lookup.slice]
        for key in keys if of_a_table else ():
            if isinstance(key, ast.Constant) and isinstance(key.value, str):
                meant = by_letters.get(_letters(key.value), [])
                if key.value not in columns and len(meant) == 1 and repr(key.value) not in made:
                    yield from _replacing(key, repr(meant[0]))


def _letters(name: str) -> str:
    return re.sub(r"[\s_.-]", "", name).casefold()


def _invented_files(tree: ast.Module, files: Collection[str]) -> Iterator[Edit]:
    """Out of habit, the model loads the table again, from a available name such as data.csv."""
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Attribute(attr="read_csv" | "read_excel"), [ast.Constant(str(name))]):
                available = re.search(r"(^|[_/])(data|dataset|file|df)\.\w+$", name)
                if available and name not in files:
                    yield from _replacing(node, "df")


def _numbers_only(tree: ast.Module) -> Iterator[Edit]:
    """Such a model learnt an older pandas, which left text out of a whole table's statistics."""
    for node in ast.walk(tree):
        match node:
            case ast.Call(method, [], options) if OF_A_WHOLE_TABLE.fullmatch(ast.unparse(method)):
                if {option.arg for option in options} - {"method", "ddof"}:
                    continue
                if options:
                    line, at, comma = options[0].lineno, options[0].col_offset, ", "
                else:
                    line, at, comma = node.end_lineno or 0, (node.end_col_offset or 0) - 1, ""
                yield Edit(line, at, at, f"numeric_only=True{comma}")


def _missing_imports(tree: ast.Module) -> list[str]:
    nodes = list(ast.walk(tree))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    bound |= {(n.asname or n.name).partition(".")[0] for n in nodes if isinstance(n, ast.alias)}
    bound |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    return sorted({IMPORTS[node.id] for node in names if node.id in IMPORTS.keys() - bound})


def _missing_prints(tree: ast.Module, results: Sequence[str]) -> list[str]:
    """With no results named, they are the variables that were set and then never used."""
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    assigned = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    unused: dict[str, None] = {}
    for statement in tree.body:
        # A name alone on a line shows in a notebook, but here only if it comes last.
        is_bare = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Name)
        if is_bare and statement is not tree.body[-1]:
            continue
        for node in ast.walk(statement):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                unused.pop(node.id, None)
        targets = statement.targets if isinstance(statement, ast.Assign) else []
        for node in (node for target in targets for node in ast.walk(target)):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                unused[node.id] = None
    shown = [name for name in results if name in assigned]
    if not shown and not any(node.id == "print" for node in names):
        shown = [name for name in unused if not re.fullmatch(NOT_RESULTS, name)]
        return [*map(_labelled, shown), *dict.fromkeys(_thrown_away(tree))]
    return list(map(_labelled, shown))


def _labelled(name: str) -> str:
    return f'print("{name}:", {name})'


def _thrown_away(tree: ast.Module) -> Iterator[str]:
    for statement in tree.body[:-1]:
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(attr=method))) if method in FINDINGS:
                yield f'print("{FINDINGS[method]}:", {ast.unparse(statement)})'
