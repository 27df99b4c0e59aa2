from pathlib import Path

JOBS = {
    "jobs/kettle-manual.fr-FR.sdlxliff": [
        ("Read these instructions before use.", "Lisez ces instructions avant utilisation."),
        ("Do not fill above 1.7 litres.", "Ne pas remplir au-delà de 1,5 litre."),
        ("Close the lid.", "Fermez le capot."),
        ("Descale every month.", ""),
        ("Unplug the kettle.", "Débranchez la la bouilloire."),
        ("The warranty lasts 2 years.", "La garantie dure 2 ans"),
        ("Keep away from children.", ""),
    ],
    "jobs/kettle-manual.sv-SE.sdlxliff": [
        ("Read these instructions before use.", "Läs anvisningarna före användning."),
        ("Do not fill above 1.7 litres.", "Fyll inte över 1,7 liter."),
        ("Close the lid.", ""),
        ("Descale every month.", "Avkalka varje vecka."),
        ("Unplug the kettle.", "Dra ur  kontakten."),
    ],
    "jobs/museum-app.ru-RU.sdlxliff": [
        ("Buy a ticket", "Купить билет"),
        ("Audio guide", "Аудио гид"),
        ("Closed on Mondays", "Закрыто по вторникам"),
        ("Delete my account", "Удалить мой аккаунт"),
        ("Cloakroom", ""),
        ("Gift shop", ""),
    ],
    "jobs/hotel-site.fr-FR.sdlxliff": [
        ("Book a room", "Réserver une pièce"),
        ("Breakfast is served from 7.", "Le petit-déjeuner est servi dès 7 h."),
        ("Free parking", ""),
        ("Pets are welcome.", "Les animaux sont les bienvenus."),
        ("Contact us", "Contacte-nous"),
    ],
    "delivered/toaster-manual.fr-FR.sdlxliff": [
        ("Empty the crumb tray.", "Videz le tiroir ramasse-miettes."),
        ("Keep away from children.", "Tenir hors de portée des enfants."),
    ],
}
FILES = {
    "clients/brewell.md": "# Brewell (kettle, toaster)\nContact: Anna Lind\nRate: 0.14 EUR a word\nDue: 12 January\n",
    "clients/city-museum.md": "# City Museum\nContact: Anna Lindqvist\nRate: 0.12 EUR a word\nDue: 8 January\n",
    "clients/hotel-mirabel.md": "# Hotel Mirabel\nContact: Paul Roy\nRate: 0.11 EUR a word\nAlways use vous.\n",
    "glossaries/brewell-fr.tsv": "lid\tcouvercle\nkettle\tbouilloire\ndescale\tdétartrer\n",
    "glossaries/brewell-sv.tsv": "lid\tlock\nkettle\tvattenkokare\n",
    "glossaries/museum-ru.tsv": "cloakroom\tгардероб\nticket\tбилет\n",
    "downloads/terms (1).tsv": "lid\tlock\nkettle\tvattenkokare\n",
    "downloads/po-4471.txt": "Purchase order 4471 from Brewell: kettle manual, 310 EUR\n",
    "downloads/style.txt": "City Museum style guide: keep button labels under 20 characters.\n",
    "invoices.csv": "number,client,eur,paid\n31,Brewell,220,yes\n32,City Museum,145,no\n33,Hotel Mirabel,90,no\n",
    "queries.md": "# Questions for clients\n- Brewell: is the base dishwasher safe?\n",
}

for path, segments in JOBS.items():
    units = ""
    for number, (source, target) in enumerate(segments, 1):
        mark = f'<mrk mtype="seg" mid="{number}">'
        status = "Translated" if target else "Draft"
        units += (
            f'<trans-unit id="u{number}"><source>{source}</source><seg-source>{mark}{source}</mrk></seg-source>'
            f'<target>{mark}{target}</mrk></target><sdl:seg-defs><sdl:seg id="{number}" conf="{status}"/>'
            "</sdl:seg-defs></trans-unit>\n"
        )
    FILES[path] = (
        '<?xml version="1.0" encoding="utf-8"?>\n<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2" '
        'xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0">\n'
        f'<file original="source.html" datatype="html" source-language="en-GB" target-language="{path.split(".")[1]}">'
        f"<body>\n{units}</body></file></xliff>\n"
    )
for path, text in FILES.items():
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")
