"""Word and PowerPoint files to test with."""

import io

import docx
import pptx
from docx.oxml import parse_xml
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Inches

from desktop_agent_sandbox.documents.printing import printed

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
SALES = [["Branch", "Units", "Net"], ["North", "12", "400,099"], ["South", "7", "240,000"]]


def picture(colour="teal", size=(300, 120)):
    Image.new("RGB", size, colour).save(png := io.BytesIO(), "PNG")
    return png


def fill(table, rows):
    for y, row in enumerate(rows):
        for x, text in enumerate(row):
            table.cell(y, x).text = text
    return table


def add_table(document, rows):
    return fill(document.add_table(len(rows), len(rows[0])), rows)


def add_xml(paragraph, xml):
    paragraph._p.extend(parse_xml(f"<w:p {WORD}>{xml}</w:p>"))


def memo():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Harbour Foods"
    document.add_heading("March sales", 1)
    paragraph = document.add_paragraph("Net sales were ")
    paragraph.add_run("£640,099").bold = True
    paragraph.add_run(", in two branches.")
    document.add_comment(paragraph.runs[1], "Is this net of returns?", author="Finance")
    add_table(document, SALES)
    document.add_heading("Next steps", 2)
    for step in ("Count the stock", "Close the books"):
        document.add_paragraph(step, "List Number")
    document.add_picture(picture(), width=Inches(3))
    return document


def deck(net=(400099, 240000)):
    slides = pptx.Presentation()
    for title in ("March sales", "By branch", "Net by branch"):
        slides.slides.add_slide(slides.slide_layouts[1 if title == "March sales" else 5])
        slides.slides[-1].shapes.title.text = title
    first, second, third = slides.slides
    first.placeholders[1].text = "Net sales were £640,099\nNorth leads"
    first.notes_slide.notes_text_frame.text = "Thank the team"
    place = Inches(1), Inches(2), Inches(8)
    fill(second.shapes.add_table(3, 3, *place, Inches(2)).table, SALES)
    second.shapes.add_picture(picture(), Inches(1), Inches(5))
    figures = CategoryChartData()
    figures.categories = ["North", "South"]
    figures.add_series("Net", net)
    third.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, *place, Inches(4), figures)
    return slides


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def terms():
    document = docx.Document()
    paragraph = document.add_paragraph("OldCo is paid within ")
    paragraph.add_run("30 days").bold = True
    document.add_paragraph("Either party may end this with 90 days' notice.")
    return document


def pdf_of(pages):
    document = docx.Document()
    for text in pages:
        document.add_paragraph(text).paragraph_format.page_break_before = True
    return printed(saved(document)).content
