"""The review of a document shows what changed in it, and what would be lost."""

import docx
import pytest

from desktop_agent_sandbox.protocol.documents import paragraphs
from desktop_agent_sandbox.review import compare_files
from desktop_agent_sandbox.review.copies import trace_copies
from tests.documents import add_table, deck, memo, pdf_of, saved, terms


@pytest.fixture
def review(tmp_path):
    def review(before, after, suffix=".docx"):
        paths = [tmp_path / f"{name}{suffix}" for name in ("before", "after")]
        for path, version in zip(paths, (before, after), strict=True):
            path.write_bytes(version if type(version) is bytes else saved(version))
        return compare_files(*map(str, paths))

    return review


def marked(comparison, change):
    texts = (p for part in comparison.document.parts for p in paragraphs(part.blocks))
    return [span.text for each in texts for span in each.spans if span.change == change]


def remove(item):
    item._element.getparent().remove(item._element)


def test_a_changed_name_lost_bold_type_and_an_emptied_clause_are_shown(review):
    edited = terms()
    first, second = edited.paragraphs
    first.text, second.text = first.text.replace("OldCo", "NewCo"), ""
    result = review(terms(), edited)
    assert result.summary.startswith("1 paragraph changed, 1 paragraph removed")
    assert marked(result, "removed") == ["OldCo", "Either party may end this with 90 days' notice."]
    assert marked(result, "added") == ["NewCo"]
    assert result.losses == ("bold type in 1 place",)
    assert result.document.parts[0].remarks == ("Lost bold type: “30 days”",)


def test_saving_again_or_adding_to_a_document_loses_nothing(review):
    edited = memo()
    edited.core_properties.title = "Other"
    assert review(memo(), edited).summary == "Same text, saved differently"
    edited.paragraphs[1].runs[1].text = "£650,000"
    edited.add_paragraph("Signed").runs[0].bold = True
    result = review(memo(), edited)
    assert (result.losses, marked(result, "added")) == ((), ["650,000", "Signed"])
    assert [part.name for part in result.document.parts] == [
        "Under “March sales”",
        "Under “Next steps”",
    ]


def test_changed_cells_come_with_their_row_and_the_headings(review):
    edited = memo()
    edited.tables[0].cell(2, 2).text = "250,000"
    edited.tables[0].add_row().cells[0].text = "West"
    result = review(memo(), edited)
    assert result.summary == "1 table cell changed, 1 table row added"
    (table,) = result.document.parts[0].blocks
    assert [row[0].text for row in table.rows] == ["Branch", "South", "West"]
    assert (marked(result, "removed"), marked(result, "added")) == (
        ["240,000"],
        ["250,000", "West"],
    )


def test_a_removed_column_marks_only_its_own_cells(review):
    before, after = docx.Document(), docx.Document()
    add_table(before, [["Branch", "Units", "Net"], ["North", "12", "400"]])
    add_table(after, [["Branch", "Net"], ["North", "400"]])
    result = review(before, after)
    assert (marked(result, "removed"), marked(result, "added")) == (["Units", "12"], [])


def test_a_document_written_afresh_names_all_that_it_loses(review):
    plain = docx.Document()
    for each in memo().paragraphs:
        plain.add_paragraph(each.text)
    losses = set(review(memo(), plain).losses)
    assert losses >= {"1 picture", "1 header", "1 comment", "1 table", "heading style in 2 places"}


def test_slides_show_changed_text_and_charts_before_and_after(review):
    edited = deck(net=(400099, 250000))
    edited.slides[0].shapes.title.text = "April sales"
    remove(edited.slides[1].shapes[-1])
    result = review(deck(), edited, ".pptx")
    assert (result.summary, result.losses) == ("3 slides changed; loses 1 picture", ("1 picture",))
    assert marked(result, "added") == ["April", "250000"]
    assert all(b"" != part.before_png != part.png != b"" for part in result.document.parts)


def test_a_moved_slide_or_shape_is_told(review):
    edited = deck()
    order = edited.slides._sldIdLst
    order.append(order[0])
    edited.slides[0].shapes[-1].left += 500_000
    result = review(deck(), edited, ".pptx")
    assert result.layout == ("The slides are now in the order 2, 3, 1.",)
    assert [part.name for part in result.document.parts] == ["Slide 1"]


def test_a_pdf_that_lost_a_page_shows_that_page(review):
    result = review(pdf_of(["One", "Two", "Three"]), pdf_of(["One", "Three"]), ".pdf")
    (part,) = result.document.parts
    assert (part.name, result.losses, marked(result, "removed")) == (
        "Page 2, removed",
        ("1 page",),
        ["Two"],
    )


def test_an_edited_copy_is_traced_to_its_original_and_a_new_document_to_none(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    edited = memo()
    edited.paragraphs[1].text = "Net sales were £650,000, in two branches."
    for name, document in (("March", memo()), ("April", edited), ("terms", terms())):
        document.save(f"{name}.docx")
    (copy,) = trace_copies(["April.docx", "terms.docx"], ["March.docx"], [], {})
    assert (copy.path, copy.origin) == ("April.docx", "March.docx")
    assert "1 comment" in copy.losses
