"""Says in a few lines what a catalog can do. An agent that does not know what is behind rsta never calls it."""

from collections import Counter

from rsta.candidates.catalog import Catalog
from rsta.core.values import shorten
from rsta.text.words import STOP_WORDS, spoken

_ROOM = 900
_VERBS = frozenset(spoken("get list create update delete set add post put patch search find by id api").split())


def abilities(catalog: Catalog) -> str:
    names = [tool.name for tool in catalog.tools]
    if not names:
        return "This service has no tools of its own: send yours in `tools`."
    if len(listed := ", ".join(names)) <= _ROOM:
        return f"The service's tools: {listed}."
    groups = Counter(name.split(".")[0] for name in names if "." in name)
    words = Counter(word for name in names for word in set(spoken(name.split(".")[-1]).split()))
    topics = [
        word
        for word in sorted(words, key=lambda w: (-words[w], w))
        if word not in _VERBS | STOP_WORDS and len(word) > 2
    ]
    servers = shorten(", ".join(group for group, _ in groups.most_common()), _ROOM)
    return (
        f"The service has {len(names)} tools{f' from {servers}' if servers else ''}. Topics: {', '.join(topics[:50])}."
    )
