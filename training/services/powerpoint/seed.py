"""Writes the decks and a logo."""

from PIL import Image
from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Inches

# A slide's body is text for bullets, a list for a table, or a dict for a chart.
DECKS = {
    "kickoff": [
        ("Project Heron kickoff", "Norda Foods, 12 January"),
        ("Agenda", "Goals\nTeam\nTimeline"),
        ("Goals", "Cut warehouse cost by 12%\nShip 95% of orders next day"),
        ("Team", [["Name", "Role"], ["Eva Smit", "Sponsor"], ["Jon Miller", "Lead"], ["Ida Miller", "Analyst"]]),
        ("Timeline", "Diagnosis: January\nPilot: March\nRollout: June"),
    ],
    "steerco-oct": [
        ("Steering committee", "October"),
        ("Status", "Savings to date: EUR 310k\nPilot on track"),
        ("Risks", "Scanner delivery late\nUnion talks pending"),
    ],
    "steerco-nov": [
        ("Steering committee", "November"),
        ("Status", "Savings to date: EUR 420k\nPilot two weeks late"),
        ("Risks", "Scanner delivery late\nPeak season staffing"),
        ("Savings by site", {"Utrecht": 180, "Ghent": 140, "Lille": 100}),
        ("Decisions", "Eva Smit cancelled the Lille night shift\nBudget for scanners approved"),
    ],
    "proposal": [
        ("Pricing review for Bellamy Retail", "DRAFT"),
        ("Our aproach", "Interview 20 buyers\nAnalyse 3 years of sales\nTest prices in 8 stores"),
        ("Fees", [["Phase", "Weeks", "EUR"], ["Diagnose", "4", "48000"], ["Test", "6", "66000"]]),
        ("Next steps", ""),
        ("Contact", "Visit our website"),
    ],
    "training": [
        ("Lean basics", "Half-day workshop"),
        ("Five steps", "Sort\nSet in order\nShine\nStandardise\nSustain"),
        ("Exercise", "Map one process in pairs\n25 minutes"),
        ("Feedback scores", {"Spring": 7.8, "Summer": 8.1, "Autumn": 8.6}),
    ],
    "house-style": [("Kestrel Advisory", "Client and date")],
}
AREA = (Inches(1), Inches(2), Inches(8), Inches(4))

for name, slides in DECKS.items():
    deck = Presentation()
    deck.core_properties.title = slides[0][0]
    deck.core_properties.author = "Ida Miller" if name.startswith("steerco") else "Jon Miller"
    deck.core_properties.last_modified_by = "Ravi Shah"
    for number, (title, body) in enumerate(slides):
        slide = deck.slides.add_slide(deck.slide_layouts[min(number, 1) if isinstance(body, str) else 5])
        slide.shapes.title.text = title
        if isinstance(body, str):
            slide.placeholders[1].text = body
        elif isinstance(body, list):
            table = slide.shapes.add_table(len(body), len(body[0]), *AREA).table
            for row, cells in enumerate(body):
                for column, cell in enumerate(cells):
                    table.cell(row, column).text = cell
        else:
            data = CategoryChartData()
            data.categories = list(body)
            data.add_series(title, list(body.values()))
            slide.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, *AREA, data)
    deck.save(f"{name}.pptx")
Image.new("RGB", (300, 100), "navy").save("logo.png")
