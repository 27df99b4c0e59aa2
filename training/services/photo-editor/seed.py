"""Draws stand-in pictures, and writes the notes that describe them."""

from pathlib import Path

from PIL import Image, ImageDraw

PICTURES = {
    "lisbon/IMG_2041.jpg": (1600, 1200, "gold"),
    "lisbon/IMG_2042.jpg": (1600, 1200, "orangered"),
    "lisbon/IMG_2043.jpg": (1200, 1600, "navy"),
    "lisbon/IMG_2044.jpg": (2400, 800, "teal"),
    "pets/mochi-sofa.jpg": (1200, 900, "tan"),
    "pets/mochi-window.jpg": (900, 1200, "skyblue"),
    "pets/biscuit.jpg": (1000, 1000, "sienna"),
    "me/headshot.jpg": (1200, 1500, "slategray"),
    "me/headshot-old.jpg": (480, 600, "gray"),
    "film-club/poster-draft.png": (1000, 1400, "purple"),
    "film-club/poster-final.png": (1500, 2100, "indigo"),
    "film-club/logo.png": (512, 512, "crimson"),
    "lab/cells-control.png": (800, 600, "white"),
    "lab/cells-treated.png": (800, 600, "ivory"),
    "lab/gel.tiff": (640, 480, "black"),
    "lab/whiteboard.jpg": (1400, 1000, "silver"),
    "downloads/desk.webp": (1280, 960, "peru"),
    "downloads/bike.png": (1600, 1000, "green"),
    "downloads/campus-map.png": (1200, 800, "beige"),
    "downloads/Screenshot_0912.png": (1080, 1920, "lavender"),
    "downloads/Screenshot_0913.png": (1920, 1080, "pink"),
}
NOTES = {
    "lisbon/captions.txt": "IMG_2041 yellow tram (by Noor)\nIMG_2042 sunset at the castle (by me)\n"
    "IMG_2043 night market, too dark (by Jae)\nIMG_2044 river panorama (by me)",
    "film-club/print-shop.txt": "Posters: JPEG or PNG, at least 1400 px wide. Order by Thursday noon.",
    "film-club/changes.txt": "3 Nov Noor cropped the logo\n8 Nov Jae removed the sponsor line from the poster",
    "lab/report-rules.txt": "Figures must be PNG, greyscale, and at most 600 px wide.",
    "me/student-card.txt": "Photo for the student card: JPEG, exactly 400 x 500 px.",
}

for name, (width, height, colour) in PICTURES.items():
    Path(name).parent.mkdir(exist_ok=True)
    picture = Image.new("RGB", (width, height), colour)
    for spot in range(7 if "control" in name else 4):
        x, y = width * (spot + 1) // 9, height * (spot % 3 + 1) // 5
        ImageDraw.Draw(picture).ellipse((x, y, x + width // 14, y + width // 14), fill="darkolivegreen")
    picture.save(name)
for name, text in NOTES.items():
    Path(name).write_text(text + "\n")
Path("exports").mkdir()
