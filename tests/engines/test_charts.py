import io

import pytest
from PIL import Image

BLUE, ORANGE = (0x2F, 0x5F, 0xE0), (0xE8, 0x83, 0x3A)
PLOT = "plt.plot([1, 3, 2]); plt.title('One')\n"


def colours(chart):
    image = Image.open(io.BytesIO(chart.png)).convert("RGB")
    return {colour for _, colour in image.getcolors(1 << 24)}


@pytest.mark.parametrize(
    ("ending", "paths"),
    [
        ("", ()),
        ("plt.show()", ()),
        ("plt.savefig('a.png')", ("a.png",)),
        ("plt.savefig('a.png'); plt.show()", ("a.png",)),
        ("plt.savefig('a'); plt.savefig('a.pdf'); plt.close()", ("a.png", "a.pdf")),
        ("plt.savefig('a.png'); plt.clf()", ("a.png",)),
        ("plt.savefig('a.png'); plt.cla()", ("a.png",)),
        ("plt.savefig('/tmp/a.png'); plt.xlabel('later'); plt.show()", ()),
        ("plt.close()", ()),
        ("display(plt.gcf()); plt.gcf().show(); plt.gcf()", ()),
    ],
)
def test_a_figure_appears_once_with_only_its_own_line(kernel, ending, paths):
    output = kernel.ok(PLOT + ending)
    [chart] = output.displays
    assert (chart.title, chart.paths, output.value, output.stderr) == ("One", paths, "", "")
    assert BLUE in colours(chart)
    assert ORANGE not in colours(chart)


def test_saving_after_showing_saves_the_chart_and_not_a_blank(kernel):
    [chart] = kernel.ok(PLOT + "plt.show(); plt.savefig('late.png')").displays
    assert chart.paths == ("late.png",)
    saved = Image.open(kernel.folder / "late.png").convert("RGB")
    assert BLUE in {colour for _, colour in saved.getcolors(1 << 24)}


@pytest.mark.parametrize("reuse", ["plt.figure()", "plt.clf()", "plt.cla()", "plt.show()"])
def test_charts_made_in_a_loop_each_appear_in_order(kernel, reuse):
    code = f"for n in 'AB':\n    {reuse}; plt.bar([n], [1]); plt.title(n); plt.savefig(n + '.png')"
    charts = kernel.ok(code).displays
    assert [(chart.title, chart.paths) for chart in charts] == [
        ("A", ("A.png",)),
        ("B", ("B.png",)),
    ]


def test_charts_and_tables_keep_the_order_in_which_they_were_made(kernel):
    code = PLOT + "display(pd.Series([1]))\nplt.figure(); plt.bar([1], [1]); plt.savefig('b.png')"
    displays = kernel.ok(code).displays
    assert [getattr(display, "title", "table") for display in displays] == ["One", "table", ""]


def test_an_empty_figure_appears_only_once_a_later_step_draws_on_it(kernel):
    assert kernel.ok("fig, ax = plt.subplots(); ax.set_title('Soon')").displays == ()
    assert [chart.title for chart in kernel.ok("ax.plot([1, 2])").displays] == ["Soon"]
    assert kernel.ok("1").displays == ()


def test_a_failed_steps_unfinished_chart_is_dropped(kernel):
    assert kernel.run(PLOT + "1 / 0").displays == ()
    assert kernel.ok("1").displays == ()


def test_a_chart_that_cannot_be_drawn_is_the_steps_error(kernel):
    assert kernel.run(r"plt.plot([1]); plt.title('$\\nonsense{$')").error.type == "ValueError"
    assert len(kernel.ok(PLOT).displays) == 1


@pytest.mark.parametrize(
    "code",
    [
        "plt.hist([1, 2, 2])",
        "plt.boxplot([1, 2, 3])",
        "pd.DataFrame({'a': [1, 2], 'b': [3, 4]}).hist()",
        "import seaborn as sns; sns.relplot(x=[1, 2], y=[3, 4])",
        "import seaborn as sns; sns.heatmap([[1, 2], [3, 4]])",
    ],
)
def test_what_plotting_returns_is_not_shown_as_a_value(kernel, code):
    output = kernel.ok(code)
    assert (len(output.displays), output.value, output.stderr) == (1, "", "")


def test_charts_are_sharp_and_long_labels_are_not_clipped(kernel):
    [chart] = kernel.ok("plt.barh(['a very long label ' * 4], [250_000])").displays
    image = Image.open(io.BytesIO(chart.png)).convert("L")
    assert image.width > 1400
    assert image.crop((0, 0, 10, image.height)).getextrema() == (255, 255)
    code = "plt.plot([2024, 2025], [0, 250_000]); ax = plt.gca(); ax.set_xticks([2024])\n"
    labels = kernel.ok(code + "[t.get_text() for t in ax.get_xticklabels() + ax.get_yticklabels()]")
    assert "'2024'" in labels.value
    assert "'250,000'" in labels.value


def test_the_labels_of_bars_are_level_if_they_fit_and_code_has_not_turned_them(kernel):
    code = """
def turns(names, then=lambda: None, **options):
    axes = pd.Series(1, index=names).plot.bar(ax=plt.subplots(figsize=(4, 1))[1], **options)
    then()
    return {round(label.get_rotation()) for label in axes.get_xticklabels()}
short, long = ["North", "South", "East"], ["The northern region " * 2, "South", "East"]
turns(short), turns(long), turns(short, rot=90), turns(short, lambda: plt.xticks(rotation=45))
"""
    assert kernel.ok(code).value == "({0}, {90}, {90}, {45})"


def test_labels_in_other_scripts_survive_a_theme_and_a_font_that_is_not_there(kernel):
    code = """
import seaborn as sns
with plt.rc_context():
    sns.set_theme(); plt.rcParams["font.sans-serif"] = ["SimHei"]
    plt.bar(["销量", "りんご", "서울", "เชียงใหม่", "दिल्ली", "ঢাকা", "சென்னை"], range(-3, 4))
    plt.show()
"""
    output = kernel.ok(code)
    assert (len(output.displays), output.stderr) == (1, "")


def test_altair_gives_syllables_their_full_width(kernel):
    code = """
import altair as alt, io
from matplotlib.textpath import TextPath
from PIL import Image, ImageOps
word = "சென்னை கோவை"
chart = alt.Chart(pd.DataFrame({"city": [word]})).mark_text(size=30).encode(text="city")
chart.properties(width=400).save(png := io.BytesIO(), format="png")
left, _, right, _ = ImageOps.invert(Image.open(png).convert("L")).getbbox()
print(round((right - left) / TextPath((0, 0), word, size=30).get_extents().width, 1))
"""
    assert kernel.ok(code).stdout == "1.0\n"


def test_too_many_charts_are_counted_and_still_saved(kernel):
    code = """
for n in range(33):
    figure = plt.figure(figsize=(0.2, 0.2)); figure.text(0, 0, n)
    figure.savefig(f"many{n}.png"); plt.close()
"""
    output = kernel.ok(code)
    assert len(output.displays) == 30
    assert "3 more" in output.warnings[0]
    assert len(list(kernel.folder.glob("many*.png"))) == 33


@pytest.mark.parametrize(("first", "beside"), [(9, True), (1, False)])
def test_a_legend_that_would_hide_a_bar_stands_beside_the_chart(kernel, first, beside):
    bars = f"pd.DataFrame({{name: [{first}, 9, 9] for name in 'ABC'}})"
    kernel.ok(f"axes = {bars}.plot.bar(width=0.9); plt.show()")

    output = kernel.ok("axes.get_legend().get_window_extent().x0 >= axes.bbox.x1")
    assert output.value == str(beside)
