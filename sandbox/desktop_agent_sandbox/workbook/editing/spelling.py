"""Formulas as a file must spell them, which is not how they are typed.

Functions since Excel 2010 need a prefix, and a formula that works on arrays needs a mark.
Without them, Excel shows #NAME?, or quietly uses one cell of each range.
"""

import re
from collections.abc import Container
from functools import lru_cache
from itertools import accumulate
from typing import Any

from desktop_agent_sandbox.workbook.calculation.patterns import BRACKETS
from desktop_agent_sandbox.workbook.editing.references import (
    CELL,
    SHEET,
    TEXT,
    Place,
    area_of,
    references,
)
from desktop_agent_sandbox.workbook.package import Package, add, child, parse
from desktop_agent_sandbox.workbook.parts import MAIN


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NEW_ARRAYS = _words("""
    ANCHORARRAY BYCOL BYROW CHOOSECOLS CHOOSEROWS DROP EXPAND FILTER GROUPBY HSTACK LAMBDA
    MAKEARRAY MAP MODE.MULT MUNIT PIVOTBY RANDARRAY REDUCE REGEXEXTRACT SCAN SEQUENCE SORT SORTBY
    TAKE TEXTSPLIT TOCOL TOROW TRIMRANGE UNIQUE VSTACK WRAPCOLS WRAPROWS LET
""")
_ARRAYS = _NEW_ARRAYS | _words("FREQUENCY GROWTH LINEST LOGEST MINVERSE MMULT TRANSPOSE TREND")
_NEW = _NEW_ARRAYS | _words("""
    ACOT ACOTH AGGREGATE ARABIC ARRAYTOTEXT BASE BETA.DIST BETA.INV BINOM.DIST BINOM.DIST.RANGE
    BINOM.INV BITAND BITLSHIFT BITOR BITRSHIFT BITXOR CEILING.MATH CEILING.PRECISE CHISQ.DIST
    CHISQ.DIST.RT CHISQ.INV CHISQ.INV.RT CHISQ.TEST COMBINA CONCAT CONFIDENCE.NORM CONFIDENCE.T COT
    COTH COVARIANCE.P COVARIANCE.S CSC CSCH DAYS DECIMAL ENCODEURL ERF.PRECISE ERFC.PRECISE
    EXPON.DIST F.DIST F.DIST.RT F.INV F.INV.RT F.TEST FILTERXML FLOOR.MATH FLOOR.PRECISE
    FORECAST.ETS FORECAST.ETS.CONFINT FORECAST.ETS.SEASONALITY FORECAST.ETS.STAT FORECAST.LINEAR
    FORMULATEXT GAMMA GAMMA.DIST GAMMA.INV GAMMALN.PRECISE GAUSS HYPGEOM.DIST IFNA IFS IMAGE IMCOSH
    IMCOT IMCSC IMCSCH IMSEC IMSECH IMSINH IMTAN ISFORMULA ISOMITTED ISOWEEKNUM LOGNORM.DIST
    LOGNORM.INV MAXIFS MINIFS MODE.SNGL NEGBINOM.DIST NORM.DIST NORM.INV NORM.S.DIST NORM.S.INV
    NUMBERVALUE PDURATION PERCENTILE.EXC PERCENTILE.INC PERCENTOF PERCENTRANK.EXC PERCENTRANK.INC
    PERMUTATIONA PHI POISSON.DIST QUARTILE.EXC QUARTILE.INC RANK.AVG RANK.EQ REGEXREPLACE REGEXTEST
    RRI SEC SECH SHEET SHEETS SINGLE SKEW.P STDEV.P STDEV.S SWITCH T.DIST T.DIST.2T T.DIST.RT T.INV
    T.INV.2T T.TEST TEXTAFTER TEXTBEFORE TEXTJOIN UNICHAR UNICODE VALUETOTEXT VAR.P VAR.S
    WEBSERVICE WEIBULL.DIST XLOOKUP XMATCH XOR Z.TEST
""")
# These take one value for each argument, so a range makes them give an array.
_SCALAR = _words("""
    ABS CEILING CHAR CODE CONCATENATE DATE DATEVALUE DAY EXACT EXP FIND FLOOR HOUR IF IFERROR IFNA
    IFS INT ISBLANK ISERR ISERROR ISNA ISNUMBER ISTEXT LEFT LEN LN LOG LOG10 LOWER MID MINUTE MOD
    MONTH NOT POWER PROPER REPLACE REPT RIGHT ROUND ROUNDDOWN ROUNDUP ROW COLUMN SEARCH SIGN SQRT
    SUBSTITUTE SWITCH TEXT TEXTAFTER TEXTBEFORE TRIM TRUNC UPPER VALUE WEEKDAY YEAR
""")
# These take one value for some arguments, which are counted from 0.
_SCALAR_AT: dict[str, Container[int]] = {
    **dict.fromkeys(("VLOOKUP", "HLOOKUP", "XLOOKUP", "MATCH", "XMATCH", "RANK", "RANK.EQ"), (0,)),
    **dict.fromkeys(("COUNTIF", "SUMIF", "AVERAGEIF", "LARGE", "SMALL"), (1,)),
    **dict.fromkeys(("SUMIFS", "AVERAGEIFS", "MAXIFS", "MINIFS"), range(2, 255, 2)),
    "COUNTIFS": range(1, 255, 2),
}
_TOKEN = re.compile(
    rf"{TEXT}|\{{(?:{TEXT}|[^}}])*\}}|#[A-Z/0]+[!?]?|[\w.]+\(|\[\d+\]!"
    rf"|(?:(?:{SHEET})!)?(?:{CELL}#|[\w.$]+(?::[\w.$]+(?![\w.(]))?(?:{BRACKETS})?)"
    rf"|{BRACKETS}|\s+|.",
    re.DOTALL,
)
_OPAQUE = re.compile(rf"{TEXT}|'(?:[^']|'')+'(?=!)|{BRACKETS}|\{{(?:{TEXT}|[^}}])*\}}|#[A-Z/0]+!")
_FLAWS = {
    ";": "a file needs commas between arguments, whatever the person's language",
    "[\"']": "text needs a pair of double quotes, and a sheet's name a pair of single ones",
    "!=|=[=<>]|&&": "it has an operator that Excel lacks (use =, <>, <=, >= and AND)",
    r"[-+*/^&=<>]\s*(?:[,)]|$)|(?:^|[,(])\s*[*/^&=<>]": "an operator lacks a value",
    r"[\[\]{}]": "its brackets do not pair up",
}
_OPERATORS = frozenset("+-*/^&=<>%")
_DYNAMIC = "http://schemas.microsoft.com/office/spreadsheetml/2017/dynamicarray"
_METADATA = (
    "metadataTypes metadataStrings mdxMetadata futureMetadata cellMetadata valueMetadata extLst"
)
_MARK_TYPE = (
    "copy pasteAll pasteValues merge splitFirst rowColShift clearFormats clearComments assign "
    "coerce cellMeta"
)


def spelled(formula: str, table: str = "") -> str:
    """`table` is the one that the formula is in."""
    tokens = _TOKEN.findall(formula)
    variables = _variables(tokens)
    for position, token in enumerate(tokens):
        name = token.removesuffix("(").upper()
        if name in variables:
            token = "_xlpm." + token
        elif token.endswith("(") and (name := name.removeprefix("_XLFN.")) in _NEW:
            token = f"_xlfn.{'_xlws.' * (name in ('FILTER', 'SORT'))}{name}("
        elif re.search(rf"{CELL}#$", token):
            token = f"_xlfn.ANCHORARRAY({token[:-1]})"
        elif match := re.fullmatch(r"([\w.]*)\[(@?)(.*)\]", token):
            owner, this_row, columns = match[1] or table, match[2], match[3]
            if this_row:
                named = columns if columns.startswith("[") else f"[{columns}]"
                columns = f"[#This Row],{named}" if columns else "#This Row"
            token = f"{owner}[{columns}]" if owner else token
        tokens[position] = token
    return "".join(tokens)


def _calls(tokens: list[str]) -> list[list[tuple[str, int]]]:
    """For each token, the functions around it, each with the number of the argument."""
    around: list[tuple[str, int]] = []
    found = []
    for token in tokens:
        found.append(around)
        if token.endswith("("):
            around = [*around, (re.sub(r"_XL\w\w\.", "", token[:-1].upper()), 0)]
        elif token == ")":
            around = around[:-1]
        elif token == "," and around:
            around = [*around[:-1], (around[-1][0], around[-1][1] + 1)]
    return found


def _variables(tokens: list[str]) -> set[str]:
    """The names that LET and LAMBDA bring in."""
    tokens = [each for each in tokens if not each.isspace()]
    return {
        token.upper()
        for before, token, after, calls in zip(
            ["", *tokens], tokens, tokens[1:], _calls(tokens), strict=False
        )
        if calls and after == "," and before[-1] in "(," and re.fullmatch(r"(?!_xl)[\w.]+", token)
        if calls[-1][0] == "LAMBDA" or (calls[-1][0] == "LET" and calls[-1][1] % 2 == 0)
    }


def works_on_arrays(formula: str) -> bool:
    """Whether Excel before dynamic arrays would have needed Ctrl+Shift+Enter for it."""
    tokens = ["", *(each for each in _TOKEN.findall(formula) if not each.isspace()), ""]
    for position, (token, around) in enumerate(zip(tokens, _calls(tokens), strict=True)):
        calls = [call for call in around if call[0]]
        if token.endswith("(") and re.sub(r"_XL\w\w\.", "", token[:-1].upper()) in _ARRAYS:
            return True
        if not (shape := _shape(token)) or ":" in (tokens[position - 1], tokens[position + 1]):
            continue
        names = {name for name, _ in calls}
        if names & {"SUMPRODUCT", "LOOKUP", "AGGREGATE"} and not names & {"IF", "IFERROR"}:
            continue
        if not calls or {tokens[position - 1], tokens[position + 1]} & _OPERATORS:
            return True
        name, argument = calls[-1]
        if name in _SCALAR or argument in _SCALAR_AT.get(name, ()):
            return True
        if (name, argument) == ("XLOOKUP", 2) and min(shape) > 1:
            return True
    return False


def _shape(token: str) -> tuple[int, int] | None:
    """The rows and columns of a token that stands for more than one value."""
    if token.startswith("{"):
        return 2, 1
    if token.endswith("]"):
        return None if re.search(r"(?i)#This Row|#Totals|#Headers|@", token) else (2, 1)
    for _, area in references(token, "") if ":" in token else ():
        if area and area.first != area.last:
            return area.last[0] - area.first[0] + 1, area.last[1] - area.first[1] + 1
    return None


def flaw(formula: str) -> str:
    """Why Excel would call a file with this formula damaged. Empty if no reason is known."""
    bare = _OPAQUE.sub("x", formula).strip()
    depths = [0, *accumulate((each == "(") - (each == ")") for each in bare)]
    if min(depths) < 0 or depths[-1]:
        return "its brackets do not pair up"
    return next((reason for sign, reason in _FLAWS.items() if re.search(sign, bare)), "")


@lru_cache(maxsize=1000)
def _is_plain(pattern: str) -> bool:
    is_spelled = "[" not in pattern and spelled(pattern) == pattern
    return is_spelled and not works_on_arrays(pattern) and not flaw(pattern)


def spelled_workbook(content: bytes) -> bytes:
    """A workbook that was made from nothing, with its formulas as Excel needs them."""
    package = Package(content)
    for part in package.sheets().values():
        spell_sheet(package, part, None)
    for name in package.xml(package.workbook).iter("{*}definedName"):
        name.text = spelled(name.text or "")
    return package.content()


def spell_sheet(package: Package, part: str, written: Container[Place] | None) -> None:
    """Spell a sheet's rules, and the formulas in the cells that were written. None is all."""
    if not re.search(rb"<(?:\w+:)?f(?:ormula\d?)?[ >]", package[part]):
        return
    sheet, mark = package.xml(part), ""
    tables = [package.xml(each) for each in package.linked(part, "table")]
    for rule in sheet.iter("{*}formula", "{*}formula1", "{*}formula2"):
        rule.text = rule.text and spelled(rule.text)
    for formula in sheet.iterfind("{*}sheetData/*/*/{*}f"):
        # A column of like formulas is judged once. Ranges keep two different ends.
        pattern = re.sub(
            r"(?<=[A-Z$])\d+\b(?![(.])(:?)", lambda m: "1:" if m[1] else "2", formula.text or ""
        )
        if _is_plain(pattern):
            continue
        cell = formula.getparent()
        place = area_of(cell.get("r")).first
        if written is not None and place not in written:
            continue
        if reason := flaw(formula.text):
            title = next(title for title, each in package.sheets().items() if each == part)
            raise ValueError(
                f"Excel would not open a file with the formula in {title}!{cell.get('r')}: "
                f"{reason}. If it is meant as text, put a space before it. Nothing was saved."
            )
        around = (each for each in tables if area_of(each.get("ref")).holds(place))
        formula.text = spelled(formula.text, next((t.get("displayName") for t in around), ""))
        is_single = formula.get("t") == "array" and ":" not in formula.get("ref")
        if (not formula.get("t") and works_on_arrays(formula.text)) or (
            is_single and any(f".{name}(" in formula.text for name in _NEW_ARRAYS)
        ):
            cell.set("cm", mark := mark or _dynamic_mark(package))
            formula.attrib.update({"t": "array", "ref": cell.get("r")})


def _dynamic_mark(package: Package) -> str:
    """The number by which a cell says that its formula spills."""
    if not package.linked(package.workbook, "sheetMetadata"):
        empty = f'<metadata xmlns="{MAIN}" xmlns:xda="{_DYNAMIC}"/>'.encode()
        name = "xl/metadata{}.xml" if "xl/metadata.xml" in package else "xl/metadata.xml"
        created = package.create(name, empty, "spreadsheetml.sheetMetadata")
        package.link(package.workbook, "sheetMetadata", created)
    root = package.xml(package.linked(package.workbook, "sheetMetadata")[0])
    types, marks = child(root, "metadataTypes", _METADATA), child(root, "cellMetadata", _METADATA)
    if types.find("*[@name='XLDAPR']") is None:
        flags = dict.fromkeys(_MARK_TYPE.split(), 1)
        add(types, "metadataType", name="XLDAPR", minSupportedVersion=120000, **flags)
        marks.addprevious(future := add(root, "futureMetadata", name="XLDAPR", count=1))
        uri = "{bdbb8cdc-fa1e-496e-a857-3c3f30c029c3}"
        properties = f'<xda:dynamicArrayProperties xmlns:xda="{_DYNAMIC}" fDynamic="1"/>'
        add(add(add(future, "bk"), "extLst"), "ext", uri=uri).append(parse(properties.encode()))
    kind = str(types.index(types.find("*[@name='XLDAPR']")) + 1)
    mark: Any = marks.find(f"*/*[@t='{kind}'][@v='0']")
    if mark is None:
        mark = add(add(marks, "bk"), "rc", t=kind, v=0)
    for each in (types, marks):
        each.set("count", str(len(each)))
    return str(marks.index(mark.getparent()) + 1)
