from pathlib import Path

from anki.collection import Collection

DECKS = {
    "French::Vocab": [
        ("la bibliothèque", "the bookshop", "unit3"),
        ("le chien", "the dog", "animals"),
        ("la chauve-souris", "the bat", "animals hard"),
        ("un avocat", "a lawyer", "jobs"),
        ("un avocat (fruit)", "an avocado", "food"),
        ("le pamplemousse", "the grapfruit", "food"),
        ("effacer", "to delete", "unit3"),
    ],
    "French::Verbs": [("être, nous", "nous sommes", "present"), ("aller, ils", "ils allent", "present")],
    "Biology": [
        ("What do mitochondria do?", "Release energy by respiration", "cells"),
        ("What does mitosis make?", "Two identical cells", "cells exam"),
        ("What does meiosis make?", "Four gametes", "cells exam hard"),
        ("How many chromosomes do humans have?", "48", "genetics"),
        ("What is osmosis?", "idk", "unfinished"),
    ],
    "Chemistry": [
        ("Symbol for sodium", "Na", "elements"),
        ("Symbol for potassium", "P", "elements"),
        ("pH of pure water", "7", "acids exam"),
        ("Avogadro's number", "6.02 x 10^23", "moles hard"),
    ],
    "History": [
        ("When did World War I end?", "1918", "dates"),
        ("When did World War II end?", "1945", "dates"),
        ("Who created the NHS?", "Aneurin Bevan", "britain"),
        ("When did the Berlin Wall fall?", "1998", "dates coldwar"),
    ],
    "Svenska": [("en sköldpadda", "a turtle", "djur"), ("en ekorre", "a hedgehog", "djur")],
    "Русский": [("спасибо", "thank you", "basics"), ("завтра", "yesterday", "basics")],
    "Driving theory": [("Stopping distance at 30 mph", "23 metres", "numbers")],
}

folder = Path.home() / ".local/share/Anki2/User 1"
folder.mkdir(parents=True)
collection = Collection(str(folder / "collection.anki2"))
identifier = 1760000000100
for deck, cards in DECKS.items():
    for front, back, tags in cards:
        note = collection.new_note(collection.models.by_name("Basic"))
        note["Front"], note["Back"], note.tags = front, back, tags.split()
        collection.add_note(note, collection.decks.id(deck))
        identifier += 1  # fixed ids, so that tasks can name them
        collection.db.execute("update notes set id = ? where id = ?", identifier, note.id)
        collection.db.execute("update cards set nid = ? where nid = ?", identifier, note.id)
collection.close()
