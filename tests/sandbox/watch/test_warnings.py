import pytest

TABLES = """
orders = pd.DataFrame({"shop": list("aabbcc"), "sum": ["1", "2", "secret", "", None, "6"]})
shops = pd.DataFrame({"shop": list("abc"), "city": list("XYZ")})
doubled = pd.concat([shops, shops[:1]])
"""


@pytest.fixture
def warnings(step):
    return lambda code: step(TABLES + code).warnings


@pytest.mark.parametrize(
    "code",
    [
        "orders.merge(doubled)",
        "pd.merge(orders, doubled, on='shop', how='left')",
        "orders.join(doubled.set_index('shop'), on='shop')",
    ],
)
def test_a_duplicate_in_a_lookup_is_warned_of(warnings, code):
    assert warnings(code) == [
        "The join on “shop” multiplied rows: 2 of the first table's 6 rows matched more than one "
        "row of the second, giving 8 rows. Totals may count them more than once."
    ]


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("shops.merge(doubled, on='shop')", "multiplied rows: 1 of the first table's 3 rows"),
        ("orders.merge(orders, on='shop')", "giving 12 rows"),
        ("orders.merge(shops[:2])", "2 of the first table's 6 rows. Rows with no match were left"),
        ("shops[:2].merge(orders)", "no match for 2 of the second table's 6 rows"),
        ("orders.merge(shops[:2], how='left')", "have blanks in the added columns"),
        ("shops[:2].merge(orders, how='right')", "no match for 2 of the second table's 6 rows"),
        ("orders.merge(shops[:0])", "no match for 6 of"),
        ("pd.to_numeric(orders['sum'], errors='coerce')", "“sum” to numbers turned 1 value into"),
        ("orders[['sum']].apply(pd.to_numeric, errors='coerce')", "“sum” to numbers turned 1"),
        ("orders['shop'].apply(pd.to_numeric, errors='coerce')", "turned 6 values into blanks"),
        ("orders.apply(lambda r: pd.to_numeric(r['shop'], 'coerce'), axis=1)", "turned 6 values"),
        ("pd.to_datetime(['2025-01-02', '13/01/2025'], errors='coerce')", "dates turned 1 value"),
        (
            "orders['shop'].map({'a': 1, 'b': None})",
            "“shop” in a list with missing entries turned 2",
        ),
    ],
)
def test_a_step_that_spoils_data_gets_one_warning_with_no_values(warnings, code, words):
    [warning] = warnings(code)
    assert words in warning
    assert "secret" not in warning


@pytest.mark.parametrize(
    "code",
    [
        "orders.merge(shops); shops.merge(orders); shops.merge(orders, how='left')",
        "orders[:2].merge(shops); shops.merge(orders[:2])",
        "orders.merge(shops, how='cross'); orders.merge(shops[:1], how='left_anti')",
        "orders.merge(shops[:1], how='left', indicator=True)",
        "orders.groupby('shop').count(); pd.crosstab(orders.shop, orders['sum'], margins=True)",
        "pd.to_numeric(orders['sum'][3:], errors='coerce')",
        "orders['shop'].map(shops.set_index('shop').city); orders['shop'].map(lambda _: None)",
    ],
)
def test_ordinary_work_gets_no_warning(warnings, code):
    assert warnings(code) == []


def test_a_loop_gives_few_warnings(warnings):
    assert len(warnings("for n in range(1, 40): pd.concat([orders] * n).merge(doubled)")) == 11


def test_pandas_behaves_as_it_does_unwatched(warnings):
    code = """
import pickle, warnings
assert list(orders.merge(doubled).city) == list("XXXXYYZZ")
assert pickle.loads(pickle.dumps(pd.to_numeric)) is pd.to_numeric
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    pd.to_datetime(pd.Series(["13/01/2025"]))
assert caught[0].filename == "<string>", caught[0].filename
"""
    assert len(warnings(code)) == 1
