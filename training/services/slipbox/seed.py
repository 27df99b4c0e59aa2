"""Writes the notes as Markdown files, so that their ids are the same on every start."""

from datetime import datetime, timedelta
from pathlib import Path

NOTES = {
    "Memory map": ("hub", "memory", "Where my notes on memory begin."),
    "Spacing effect": ("permanent", "memory, learning", "Practice spread over days beats one long sitting."),
    "Testing effect": ("permanent", "memory, learning", "Recalling a fact strengthens it more than rereading."),
    "Forgetting curve": ("permanent", "memory", "Most loss happens in the first day, then it slows."),
    "Miller 1956": ("literature", "memory, capacity", "Short-term memory holds about seven items."),
    "Miller 1944": ("literature", "motivation", "Near a goal, avoidance grows faster than approach."),
    "Cowan 2001": ("literature", "memory, capacity", "Revised the limit down to about four chunks."),
    "Chunking": ("permanent", "memory, capacity", "Experts group items, as chess players do with positions."),
    "Sleep and consolidation": ("permanent", "memory, sleep", "Deep sleep replays what was learnt that day."),
    "Naps": ("fleeting", "sleep", "Does a 20 minute nap help as much as a night?"),
    "Ego depletion": ("permanent", "motivation", "Willpower runs out with use."),
    "Hagger 2016": ("literature", "replication", "23 labs found an ego depletion effect close to zero."),
    "Stroop task": ("permanent", "atention", "Naming the ink is slower when the word is another colour."),
    "Inattentional blindness": ("permanent", "attention", "People counting passes miss the gorilla."),
    "Cocktail party effect": ("permanent", "attention", "We notice our own name in a conversation we ignore."),
    "Thesis idea: flashcards": ("fleeting", "thesis", "Compare paper and app cards with 40 first-years."),
    "Thesis idea: music": ("fleeting", "thesis", "Do lyrics hurt reading comprehension?"),
    "Supervisor meeting": ("fleeting", "thesis", "Dr Han dropped the eye tracking. Proposal is due 12 February."),
    "Anchoring": ("permanent", "bias", "A first number pulls later estimates towards it."),
    "Anchoring (copy)": ("fleeting", "bias", "A first number pulls later estimates towards it."),
    "Framing": ("permanent", "bias", "90% survival sounds better than 10% mortality."),
    "Loss aversion": ("permanent", "bias", "Losses weigh about ten times as much as gains."),
    "Learning styles": ("fleeting", "learning", "Teaching should match visual or auditory types."),
    "Interleaving": ("fleeting", "learning", "Mixing problem types feels worse and works better."),
    "Groceries": ("fleeting", "misc", "Oat milk, rice, eggs."),
    "asdf": ("fleeting", "misc", "test test"),
    "Effect sizes": ("permanent", "stats", "Cohen's d: 0.2 small, 0.5 medium, 0.8 large."),
    "Power": ("permanent", "stats", "Two groups need 64 people each to detect d = 0.5 with 80% power."),
    "Lecture 7 scraps": ("fleeting", "lecture", "Habits form through cue, routine and reward."),
    "Habits": ("permanent", "motivation", "Repetition in a stable context makes behaviour automatic."),
}
LINKS = [
    *[("Memory map", "reference", title) for title in ("Spacing effect", "Testing effect", "Forgetting curve")],
    ("Memory map", "reference", "Chunking"),
    ("Forgetting curve", "supports", "Spacing effect"),
    ("Cowan 2001", "refines", "Miller 1956"),
    ("Chunking", "extends", "Miller 1956"),
    ("Hagger 2016", "contradicts", "Ego depletion"),
    ("Naps", "questions", "Sleep and consolidation"),
    ("Thesis idea: flashcards", "extends", "Testing effect"),
    ("Framing", "related", "Stroop task"),
    ("Learning styles", "supports", "Interleaving"),
]

dates = {title: datetime(2026, 9, 2, 10, 15) + timedelta(days=3 * number) for number, title in enumerate(NOTES)}
ids = {title: f"{date:%Y%m%dT%H%M%S}000000000" for title, date in dates.items()}
folder = Path("data/notes")
folder.mkdir(parents=True)
for title, (kind, tags, text) in NOTES.items():
    date = dates[title].isoformat()
    head = f"id: '{ids[title]}'\ntitle: '{title}'\ntype: {kind}\ntags: [{tags}]\ncreated: '{date}'\nupdated: '{date}'"
    links = "".join(f"- {how} [[{ids[target]}]]\n" for source, how, target in LINKS if source == title)
    body = f"# {title}\n\n{text}\n" + (f"\n## Links\n{links}" if links else "")
    (folder / f"{ids[title]}.md").write_text(f"---\n{head}\n---\n\n{body}")
