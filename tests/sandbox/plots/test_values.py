"""Each mark has the label and the value that the code gave it, and is where the picture has it."""

# A case reads best on one line.
# ruff: noqa: E501

import pytest

WIDE = {("Tea", "N"): 1000.1, ("Tea", "S"): 20.2, ("Cake", "N"): 300.03, ("Cake", "S"): 400.4}
TEA = {"N": 1000.1, "S": 20.2}
DAYS = {"2025-01-31": 5, "2025-02-28": 7, "2025-03-31": 6}
BINS = {"0 to 2": 1, "2 to 4": 3}
TWO_BINS = {("a", "0 to 2"): 1, ("a", "2 to 4"): 2, ("b", "0 to 2"): 2, ("b", "2 to 4"): 1}
SPREAD = "d = pd.DataFrame({'v': [1, 3, 3, 1, 1, 3], 'k': list('aaabbb')})\n"
TWINS = """
axes = plt.gca(); axes.bar(wide.index, wide.Tea, label="Tea")
axes.twinx().plot(wide.index, wide.Cake, "C1", label="Cake")"""
GROUPED = """
at = np.arange(2); plt.bar(at, wide.Tea, .4); plt.bar(at + .4, wide.Cake, .4)
plt.xticks(at, wide.index); plt.legend(["Tea", "Cake"])"""
YEARS = """
at = np.array([2024, 2025]); plt.bar(at - .2, [1, 2], .4, label="a"); plt.bar(at + .2, [3, 4], .4, label="b")"""
PLOTLY_TWINS = """
go.Figure([go.Bar(x=wide.index, y=wide.Tea, name="Tea"),
           go.Scatter(x=wide.index, y=wide.Cake, name="Cake", yaxis="y2")],
          {"yaxis2": {"overlaying": "y", "side": "right"}})"""

MATPLOTLIB = [
    ("plt.bar(wide.index, wide.Tea)", TEA),
    ("plt.barh(wide.index, wide.Tea); plt.gca().invert_yaxis()", TEA),
    ("plt.bar(wide.index, wide.Tea, log=True)", TEA),
    ("for name, net in wide.Tea.items(): plt.bar(name, net)", TEA),
    ("plt.bar(wide.index, wide.Tea, label='Tea'); plt.bar(wide.index, wide.Cake, bottom=wide.Tea, label='Cake')", WIDE),
    (GROUPED, WIDE),
    (YEARS, {("a", 2024): 1, ("a", 2025): 2, ("b", 2024): 3, ("b", 2025): 4}),
    (TWINS, WIDE),
    ("plt.bar(range(3), [5, 7, 6]); plt.xticks([0, 2], ['A', 'C'])", {"A": 5, 1: 7, "C": 6}),
    ("plt.bar(wide.index, wide.Tea); plt.plot(np.linspace(0, 1), np.linspace(900, 50))", TEA),
    ("plt.bar(days, [5, 7, 6], 20)", DAYS),
    ("plt.plot(days, [5, 7, 6]); plt.axhline(6.5)", DAYS),
    ("plt.fill_between(days, [5, 7, 6]); plt.plot(days, [5, 7, 6])", DAYS),
    ("plt.plot([1, 2], [1e6, 2e6]); plt.yticks([1e6, 2e6], ['one million', 'two'])", {1: 1e6, 2: 2e6}),
    ("plt.scatter(wide.Tea, [0, 1]); plt.yticks([0, 1], wide.index)", TEA),
    ("plt.loglog([1, 10, 100], [5, 700, 6], 'o')", {1: 5, 10: 700, 100: 6}),
    ("plt.scatter(wide.Tea, wide.index)", TEA),
    ("plt.stackplot(wide.index, wide.Tea, wide.Cake, labels=wide.columns)", WIDE),
    ("plt.pie(wide.Tea, labels=wide.index, explode=[0, .2], autopct='%d%%')", TEA),
    ("plt.legend(plt.pie(wide.Tea, wedgeprops={'width': .5})[0], wide.index)", TEA),
    ("plt.hist([1, 2, 3, 4], [0, 2, 4], rwidth=.8)", BINS),
    ("plt.hist([[1, 3, 3], [1, 1, 3]], [0, 2, 4], label=['a', 'b'])", TWO_BINS),
    ("plt.hist([[1, 3, 3], [1, 1, 3]], [0, 2, 4], label=['a', 'b'], stacked=True, histtype='stepfilled')", TWO_BINS),
    ("plt.hist(list('abb'))", {"a": 1, "b": 2}),
    ("plt.imshow(wide); plt.xticks([0, 1], wide.columns); plt.yticks([0, 1], wide.index); plt.colorbar()", WIDE),
    ("for axes, name in zip(plt.subplots(1, 2)[1], wide): axes.bar(wide.index, wide[name]); axes.set_title(name)", WIDE),
]  # fmt: skip
PANDAS = [
    ("wide.plot.bar()", WIDE),
    ("wide.plot.barh(stacked=True)", WIDE),
    ("wide.plot.bar(logy=True)", WIDE),
    ("wide.plot(stacked=True)", WIDE),
    ("wide.plot.area()", WIDE),
    ("wide.plot(secondary_y='Cake')", WIDE),
    ("pd.Series([5, 7, 6], days.date, name='a').plot.bar().twinx().plot([1, 2, 3], 'C1', label='b')", {(name, day): n for name, ns in (("a", [5, 7, 6]), ("b", [1, 2, 3])) for day, n in zip(DAYS, ns, strict=True)}),
    ("wide.Tea.plot.pie()", TEA),
    ("wide.plot.bar().legend(['T', 'C'])", {(name[0], area): net for (name, area), net in WIDE.items()}),
    ("pd.Series([5, None], ['a', 'b']).plot.bar()", {"a": 5, "b": None}),
    ("pd.Series([5, 7, 6], days).plot()", DAYS),
    ("pd.Series([5, 7, 6], days).plot.bar()", DAYS),
    ("pd.Series([5, 7, 6], days.to_period('M')).plot()", {day[:7]: n for day, n in DAYS.items()}),
    ("pd.Series([6, 7, 5], days[::-1]).plot()", DAYS),
    ("pd.Series(range(1, 41), [f'w{n}' for n in range(1, 41)]).plot()", {f"w{n}": n for n in range(1, 41)}),
    ("pd.Series([1, 2, 3, 4]).hist(bins=[0, 2, 4])", BINS),
    ("pd.Series([1, 2, 3, 4]).plot.hist(bins=[0, 2, 4])", BINS),
]  # fmt: skip
SEABORN = [
    ("sns.barplot(long, x='Area', y='Net', hue='Item')", WIDE),
    ("sns.barplot(long, y='Area', x='Net', hue='Item'); plt.xscale('log')", WIDE),
    ("sns.barplot(long[:2], x='Area', y='Net', hue='Area', legend=True)", TEA),
    ("sns.barplot(long[1:], x='Area', y='Net', hue='Item')", dict(list(WIDE.items())[1:])),
    ("sns.lineplot(long, x='Area', y='Net', hue='Item')", WIDE),
    ("sns.barplot(x=[2024, 2025] * 2, y=[1, 2, 3, 4], hue=list('aabb'), native_scale=True)", {("a", 2024): 1, ("a", 2025): 2, ("b", 2024): 3, ("b", 2025): 4}),
    ("sns.scatterplot(x=[1, 2, 3], y=[5, 7, 6], hue=[.1, .2, .3], palette='winter')", {("0.1", 1): 5, ("0.2", 2): 7, ("0.3", 3): 6}),
    ("sns.lineplot(x=days, y=[5, 7, 6])", DAYS),
    ("sns.stripplot(long, x='Area', y='Net', hue='Item')", WIDE),
    ("sns.scatterplot(long, x='Area', y='Net', hue='Item')", WIDE),
    ("sns.catplot(long, x='Area', y='Net', col='Item', kind='bar').set_titles('{col_name}')", WIDE),
    ("sns.heatmap(wide, cmap='winter')", WIDE),
    (SPREAD + "sns.histplot(d, x='v', hue='k', bins=[0, 2, 4], multiple='stack')", TWO_BINS),
    (SPREAD + "sns.histplot(d, x='v', hue='k', bins=[0, 2, 4], multiple='dodge', shrink=.8)", TWO_BINS),
    (SPREAD + "sns.histplot(d, x='k')", {"a": 3, "b": 3}),
]  # fmt: skip
ALTAIR = [
    ("alt.Chart(long).mark_bar().encode(x='Area', y='sum(Net)', color='Item')", WIDE),
    ("alt.Chart(long).mark_bar().encode(y='Area', x=alt.X('Net').stack('normalize'), color='Item')", WIDE),
    ("alt.Chart(long).mark_bar().encode(x='Area', y='Net', xOffset='Item', color='Item')", WIDE),
    ("alt.Chart(long).mark_line(point=True).encode(x='Area', y=alt.Y('Net').scale(type='log'), color='Item')", WIDE),
    ("alt.Chart(long).mark_bar(cornerRadiusEnd=4).encode(x='Area', y='Net', color='Item')", WIDE),
    ("alt.Chart(long).mark_bar(cornerRadiusEnd=4).encode(y='Area', x='Net', yOffset='Item')", WIDE),
    ("alt.Chart(long).mark_line().encode(x='Area', y='Net', detail='Item')", WIDE),
    ("alt.Chart(long[:2], title='Tea').mark_bar().encode(x='Area', y='Net') | alt.Chart(long[2:], title='Cake').mark_circle().encode(x='Area', y='Net')", WIDE),
    ("alt.Chart(long).mark_area().encode(x='Area', y='Net', color='Item')", WIDE),
    ("alt.Chart(long, title='T').mark_bar().encode(x='Area', y='Net', column='Item')", WIDE),
    ("alt.Chart(long).mark_rect().encode(x='Item', y='Area', color=alt.Color('Net').scale(scheme='viridis'))", WIDE),
    ("alt.Chart(long[:2]).mark_arc(innerRadius=40).encode(theta='Net', color='Area')", TEA),
    ("alt.Chart(pd.DataFrame({'d': days, 'v': [5, 7, 6]})).mark_line().encode(x='d', y='v')", DAYS),
    ("alt.Chart(pd.DataFrame({'d': days, 'v': [5, 7, 6]})).mark_bar().encode(x='yearmonth(d)', y='v')", {"Jan 2025": 5, "Feb 2025": 7, "Mar 2025": 6}),
    ("alt.Chart(pd.DataFrame({'v': [1, 2, 3, 3]})).mark_bar().encode(alt.X('v').bin(step=2), y='count()')", {"0 – 2": 1, "2 – 4": 3}),
]  # fmt: skip
PLOTLY = [
    ("px.bar(long, x='Area', y='Net', color='Item')", WIDE),
    ("px.bar(long, y='Area', x='Net', color='Item', barmode='group', log_x=True)", WIDE),
    ("px.bar(pd.DataFrame({'a': list('xyx'), 'n': [1, 2, 4]}), x='a', y='n')", {"x": 5, "y": 2}),
    ("px.bar(long[:2], x='Area', y='Net', color='Net', text='Net')", TEA),
    ("px.bar(long, x='Area', y='Net', facet_col='Item')", {(f"Item={name}", area): net for (name, area), net in WIDE.items()}),
    ("px.line(wide)", WIDE),
    ("px.area(wide)", WIDE),
    ("px.line(x=days, y=[5, 7, 6]).add_hline(6.5, annotation_text='Target')", DAYS),
    ("px.scatter(long, x='Area', y='Net', color='Item', size='Net')", WIDE),
    ("px.pie(long[:2], names='Area', values='Net', hole=.4)", TEA),
    ("px.strip(long, x='Area', y='Net', color='Item')", WIDE),
    ("px.imshow(wide)", WIDE),
    ("px.funnel(long[:2], x='Net', y='Area')", TEA),
    ("px.histogram(long, x='Area', y='Net', color='Item')", WIDE),
    ("go.Figure(go.Histogram(x=[1, 2, 3, 3], xbins={'start': 0, 'size': 2}))", BINS),
    ("go.Figure(go.Waterfall(x=list('abc'), y=[5, -2, 0], measure=['absolute', 'relative', 'total']))", {"a": 5, "b": -2, "c": 3}),
    (PLOTLY_TWINS, WIDE),
]  # fmt: skip


@pytest.mark.parametrize(("code", "marks"), MATPLOTLIB + PANDAS + SEABORN + ALTAIR + PLOTLY)
def test_marks_have_their_own_labels_and_exact_values(draw, code, marks):
    drawn = draw(code)

    assert drawn.marks == marks
    assert drawn.misplaced() == []
    assert "<svg" in drawn.plot.svg


@pytest.mark.parametrize(
    "code",
    [
        "plt.bar(['a', 'b'], [2, 6], yerr=[1, 2], capsize=4)",
        "plt.barh(['a', 'b'], [2, 6], xerr=[1, 2], left=10)",
        "plt.errorbar(['a', 'b'], [2, 6], [1, 2], capsize=4)",
        "pd.Series([2, 6], ['a', 'b']).plot.bar(yerr=[1, 2])",
        "sns.barplot(x=list('aabb'), y=[1, 3, 4, 8], errorbar=('pi', 100), capsize=.2)",
        "sns.pointplot(x=list('aabb'), y=[1, 3, 4, 8], errorbar=('pi', 100))",
        "sns.lineplot(x=list('aabb'), y=[1, 3, 4, 8], errorbar=('pi', 100), err_style='bars')",
        "px.bar(x=['a', 'b'], y=[2, 6], error_y=[1, 2])",
    ],
)
def test_an_error_bar_belongs_to_its_mark_and_is_no_mark_itself(draw, code):
    drawn = draw(code)

    assert drawn.marks == {"a": 2, "b": 6}
    assert drawn.series[0].details == {"Error bar from": [1, 4], "Error bar to": [3, 8]}


@pytest.mark.parametrize(
    "code",
    [
        "plt.boxplot([d.v[:3], d.v[3:]], tick_labels=['a', 'b'])",
        "sns.boxplot(d, y='k', x='v')",
        "px.box(d, x='k', y='v')",
        "alt.Chart(d).mark_boxplot().encode(x='k', y='v')",
    ],
)
def test_a_box_gives_its_median_and_quartiles(draw, code):
    drawn = draw(SPREAD + code)

    assert drawn.marks == {"a": 3, "b": 1}
    assert any("quartile" in name or "Q1" in name for name in drawn.series[0].details)


@pytest.mark.parametrize(
    "code",
    [
        "sns.boxplot(long, x='Area', y='Net', hue='Item')",
        "px.box(long, x='Area', y='Net', color='Item')",
    ],
)
def test_boxes_side_by_side_have_their_series(draw, code):
    assert draw(code).marks == WIDE


@pytest.mark.parametrize(
    "code",
    [
        "plt.bar(['a', 'b'], ['10', '5'])",
        SPREAD + "sns.violinplot(d, x='k', y='v')",
        "plt.figure().add_subplot(projection='3d').plot([1, 2], [3, 4], [5, 6])",
        "plt.fill_between([1, 2, 3], [1, 2, 1], [3, 4, 3])",
    ],
)
def test_what_cannot_be_read_for_certain_gives_no_value(draw, code):
    assert draw(code).marks == {}


def test_a_mark_out_of_sight_keeps_its_value_and_has_no_place(draw):
    [line] = draw("plt.plot([1, 2, 3], [5, 7, 6]); plt.xlim(1.5, 4)").series

    assert (line.values, list(map(bool, line.shapes))) == ([5, 7, 6], [False, True, True])


def test_a_very_large_chart_says_how_much_is_left_out(draw):
    plot = draw("plt.plot(np.arange(15_000)); plt.plot(-np.arange(25_000), '.')").plot

    assert ([len(each.values) for each in plot.series], plot.left_out) == ([15_000, 5_000], 20_000)
    assert plot.svg == ""


def test_an_unusual_plotly_figure_has_no_picture_but_has_its_data(draw):
    drawn = draw("px.treemap(names=['a', 'b'], parents=['', ''], values=[3, 4])")

    assert (drawn.chart.png, drawn.marks) == (b"", {"a": 3, "b": 4})
