"""What a model is shown by `display(path)`, and what it is told where it is shown nothing."""

import base64
import io

import openpyxl
from msgspec.structs import replace
from PIL import Image

from desktop_agent.events import Briefed, Chart, Logged, ModelReplied, StepFinished, StepResult
from desktop_agent.history.messages import messages
from tests.documents import deck, memo, pdf_of
from tests.scripted import answer, code

LOOK = """
display('receipt.jpg')
display('terms.pdf', page=2)
display('deck.pptx', slide=[1, 3])
display('memo.docx')
display('book.xlsx', sheet='Costs')
display('Saved chart.png')
plt.bar(['$0-$50', '$50-$100'], [4, 7]); plt.title('Price $5 (20% off) to $4'); plt.show()
display('terms.pdf', page=range(1, 3))
"""


def test_a_model_with_vision_gets_each_picture_labelled_and_others_are_told(ask, model, folder):
    sideways = Image.Exif()
    sideways[0x0112] = 6
    Image.new("RGB", (2000, 1000), "red").save(folder / "receipt.jpg", exif=sideways)
    (folder / "terms.pdf").write_bytes(pdf_of(["One", "Two"]))
    deck().save(folder / "deck.pptx")
    memo().save(folder / "memo.docx")
    book = openpyxl.Workbook()
    book.create_sheet("Costs")["A1"] = 5
    book.save(folder / "book.xlsx")
    seeing = replace(model.choice, name="openai/gpt-4o", context_tokens=128_000)

    ask(code(LOOK), answer("Seen."), model=seeing)
    assert "Saved chart.png" in model.requests[-1]["messages"][-2]["content"]
    parts = model.last_told()
    assert [part["text"].split(": ", 1)[1] for part in parts if "text" in part] == [
        "receipt.jpg",
        "terms.pdf, page 2 of 2",
        "deck.pptx, slide 1 of 3",
        "deck.pptx, slide 3 of 3",
        "memo.docx, page 1 of 1 (Word's own layout will differ)",
        "book.xlsx, sheet Costs",
        "the chart Price $5 (20% off) to $4",
        "terms.pdf, page 1 of 2",
        "terms.pdf, page 2 of 2. Not sent, as you get only 8 after a reply. "
        "Display it again to see it.",
    ]
    assert [part["type"] for part in parts] == ["text", "image_url"] * 8 + ["text"]
    photograph = base64.b64decode(parts[1]["image_url"]["url"].partition(",")[2])
    assert Image.open(io.BytesIO(photograph)).size == (784, 1568)

    for settings, reason in (
        ({}, "you cannot see pictures"),
        ({"model": seeing, "privacy": "structure"}, "the data is private"),
    ):
        model.requests.clear()
        ask(code("display('receipt.jpg')"), answer("Shown."), **settings)
        assert f"No picture was sent to you: {reason}" in model.last_told()
        assert "image_url" not in model.everything_sent()


def test_the_oldest_of_many_pictures_give_way_and_the_model_is_told():
    shown = StepResult("ok", displays=tuple(Chart(f"{n}.png") for n in range(6)))
    turn = [ModelReplied("Looking"), StepFinished(1, shown, "status: ok")]
    log = [Logged(0, "", 0.0, e) for e in (Briefed("", "", "", "Look"), *turn * 4)]
    told = (m["content"] for m in messages(log, False, 8) if isinstance(m["content"], list))
    parts = [part for content in told for part in content]
    assert sum("image_url" in part for part in parts) == 16
    assert sum("No longer attached" in part.get("text", "") for part in parts) == 8
