"""Random pipelines, each in pandas and in SQL, held to the same work done on plain lists.

The amounts are few and small, so that wrong rows would often give the right number.
"""

import random
from typing import NamedTuple

import pytest

PIPELINES = 25
KINDS, KEYS = ["ash", "elm", "oak"], ["k1", "k2", "k3", "k4"]
RATES = {"k1": ("low", 2), "k2": ("top", 3), "k3": ("top", 5), "k9": ("low", 7)}


class Table(NamedTuple):
    # Each has its true place under "at".
    rows: list[dict]
    pandas: str
    sql: str
    is_joined: bool = False


def read(chance, folder):
    name, lines, rows = f"t{len(list(folder.iterdir()))}", ["id,kind,key,amount"], []
    for _ in range(chance.randint(8, 14)):
        row = {"id": chance.randrange(10**9), "kind": chance.choice(KINDS)}
        row |= {"key": chance.choice(KEYS), "amount": chance.choice([None, 1, 1, 2, 2, 3, -1])}
        lines.append(",".join("" if value is None else str(value) for value in row.values()))
        rows.append(row | {"at": f"{name}:{len(lines)}"})
    (folder / f"{name}.csv").write_text("\n".join(lines) + "\n")
    reader = chance.choice(["read_table", "pd.read_csv"])
    return Table(rows, f"{reader}('{name}.csv')", f"FROM '{name}.csv'")


def filtered(chance, table):
    kind, least = chance.choice(KINDS), chance.choice([-1, 1])
    test, pandas, sql = chance.choice(
        [
            (lambda r: r["kind"] != kind, f".query('kind != \"{kind}\"')", f"kind <> '{kind}'"),
            (
                lambda r: r["key"] != "k2",
                ".loc[lambda t: ~t.key.isin(['k2'])]",
                "key NOT IN ('k2')",
            ),
            (
                lambda r: r["amount"] is not None and r["amount"] >= least,
                f"[lambda t: t.amount >= {least}]",
                f"amount >= {least}",
            ),
        ]
    )
    rows = list(filter(test, table.rows))
    return table._replace(
        rows=rows, pandas=table.pandas + pandas, sql=f"FROM ({table.sql}) WHERE {sql}"
    )


def cut(chance, table):
    count, renumbered = max(1, len(table.rows) - 2), chance.choice([True, False])
    return table._replace(
        rows=sorted(table.rows, key=lambda row: row["id"])[:count],
        pandas=f"{table.pandas}.sort_values('id', ignore_index={renumbered}).head({count})",
        sql=f"FROM ({table.sql}) ORDER BY id LIMIT {count}",
    )


def stacked(chance, one, other):
    return Table(
        one.rows + other.rows,
        f"pd.concat([{one.pandas}, {other.pandas}], ignore_index={chance.choice([True, False])})",
        f"({one.sql}) UNION ALL {chance.choice(['', 'BY NAME'])} ({other.sql})",
    )


def joined(chance, table):
    how = chance.choice(["inner", "left"])
    rows = [
        row | dict(zip(("band", "rate"), RATES.get(row["key"], (None, None)), strict=True))
        for row in table.rows
        if how == "left" or row["key"] in RATES
    ]
    pandas = f"{table.pandas}.merge(read_table('rates.csv'), on='key', how='{how}')"
    sql = f"FROM ({table.sql}) {how} JOIN 'rates.csv' USING (key)"
    if len({row["key"] for row in rows if row["rate"]}) < sum(bool(row["rate"]) for row in rows):
        mirrored = {"left": "right"}.get(how, how)
        if chance.random() < 0.5:
            pandas = f"read_table('rates.csv').merge({table.pandas}, on='key', how='{mirrored}')"
            sql = f"FROM 'rates.csv' {mirrored} JOIN ({table.sql}) USING (key)"
    return Table(rows, pandas, sql, is_joined=True)


def pipeline(chance, folder, depth):
    table = read(chance, folder)
    for _ in range(depth):
        move = chance.choice([filtered, cut, stacked])
        others = [pipeline(chance, folder, depth - 1)] if move is stacked else []
        table = move(chance, table, *others)
    return table


def totalled(chance, table):
    """The code in both languages, and the true places for each group."""
    key = chance.choice(["kind", "key", *["band"] * 2 * table.is_joined])
    function = chance.choice(["sum", "mean", "count", "size"])
    factors = ["amount", "rate"] if table.is_joined and chance.random() < 0.5 else ["amount"]
    groups = {}
    for row in table.rows:
        counts = function == "size" or all(row[factor] is not None for factor in factors)
        if row[key] and counts:
            groups.setdefault(row[key], []).append(row["at"])
    product = " * ".join(f"t.{factor}" for factor in factors)
    pandas = f"{table.pandas}.assign(v=lambda t: {product}).groupby('{key}').v.{function}()"
    total = "count(*)" if function == "size" else f"{function}({product})"
    sql = f"--\nWITH t AS ({table.sql}) SELECT {key}, {total} FROM t WHERE {key} NOTNULL GROUP BY 1"
    return {"pandas": pandas, "sql": sql}, groups


@pytest.mark.parametrize("language", ["pandas", "sql"])
def test_every_total_of_a_random_pipeline_has_its_true_rows(shown, tmp_path, language):
    checked = 0
    for seed in range(PIPELINES):
        chance = random.Random(seed)
        (folder := tmp_path / str(seed)).mkdir()
        rates = [f"{key},{band},{rate}" for key, (band, rate) in RATES.items()]
        (folder / "rates.csv").write_text("\n".join(["key,band,rate", *rates]))
        table = pipeline(chance, folder, chance.randint(1, 2))
        if chance.random() < 0.6:
            table = joined(chance, table)
            table = chance.choice([filtered, cut])(chance, table)
        codes, truth = totalled(chance, table)
        numbers = shown(codes[language], folder=folder)
        traced = {each.label.split()[0]: each.places() for each in numbers if each.lineage}
        assert traced == {key: sorted(places) for key, places in truth.items()}, codes[language]
        checked += len(traced)
    assert checked > 2 * PIPELINES
