"""What to tell a small model about a step that went wrong: the error, and the usual cure."""

import difflib
import re
from collections.abc import Sequence

from desktop_agent_sandbox.protocol.steps import StepError

CURES = {
    r"contains? (NaN|infs)|non-finite|convert float NaN": "Drop missing values first: dropna().",
    r"same length|inconsistent numbers of samples|broadcast": (
        "Drop missing values from the columns together: df.dropna(subset=[...])."
    ),
    r"convert string|string dtype|dtype '?str|invalid literal|'str' and|and 'str'": (
        "That column holds text. Use numeric columns, or pd.to_numeric(column, errors='coerce')."
    ),
    r"only use \.str accessor|no attribute '(replace|strip|split)'": (
        "That column is not text: use it as it is."
    ),
    r"only use \.dt accessor": "Convert the column first, with pd.to_datetime().",
    r"truth value of a": "Combine conditions with & and |, each in parentheses.",
    r"Expected (a )?2D|2-dimensional": "Select the features with double brackets: df[['a']].",
    r"has no attribute 'append'": "Use pd.concat().",
    r"No module named": "That package is not installed. Use pandas, numpy, scipy or sklearn.",
    r"No such file": "Use the table that is already loaded.",
    r"cannot import name|module '.*' has no": "That function does not exist. Use a pandas method.",
    r"'(Series|DataFrame)' object has no attribute": "That method does not exist.",
    r"'function' object has no attribute": "That is a function already. Call it directly.",
    r"no attribute 'p_?value'": "Use a test from scipy.stats, such as pearsonr, for a p-value.",
    r"\wResult' and": "A test returns two figures. Use its .pvalue.",
    r"is not defined": "Define that name before you use it.",
    r"format string passed|format specifier|f-string": "Print values plainly, with no f-string.",
}
MESSAGE_LENGTH = 200


def explain(error: StepError, code: str, columns: Sequence[str]) -> str:
    lines = code.split("\n")
    where = (
        f"`{lines[error.line - 1].strip()}`"
        if error.line and 0 < error.line <= len(lines)
        else "The code"
    )
    message = error.message.partition("\n")[0][:MESSAGE_LENGTH]
    cure = next((cure for sign, cure in CURES.items() if re.search(sign, error.message)), "")
    return (
        f"{where} failed with {error.type}: {message}\n{_nearest(error, columns) or cure}".strip()
    )


def _nearest(error: StepError, columns: Sequence[str]) -> str:
    quoted = re.findall(r"'([^']+)'|Column not found: (.+)", error.message)
    wrong = "".join(quoted[-1]) if quoted else ""
    if error.type not in ("KeyError", "AttributeError") or not columns or wrong in columns:
        return ""
    folded = {column.casefold(): column for column in columns}
    cutoff = 0.3 if error.type == "KeyError" else 0.8
    near = difflib.get_close_matches(wrong.casefold(), folded, n=1, cutoff=cutoff)
    return f"There is no column {wrong!r}. The nearest is {folded[near[0]]!r}." if near else ""
