"""Says in a few lines what a catalog can do. An agent that does not know what is behind rsta never calls it."""

from collections import Counter

from rsta.candidates.sources import Sources
from rsta.core.text.words import STOP_WORDS, spoken
from rsta.core.values import shorten

_ROOM = 900
_VERBS = frozenset(spoken("get list create update delete set add post put patch search find by id api").split())


def summarize(sources: Sources) -> str:
    """Without waiting for the sources that are still being read, which are only named."""
    names = [tool.name for tool in sources.current(patient=False).catalog.tools]
    servers = ", ".join(server.name for server in sources.servers)
    late = ", ".join(server.name for server in sources.servers if server.answered_at is None)
    item_indexes = ", ".join(source.name for source in sources.items)
    parts = [
        names and _tools(names),
        servers and f"MCP servers: {servers}.",
        late and f"Not up yet: {late}. rank_actions finds their tools once they are.",
        item_indexes and f"Items from: {item_indexes}.",
    ]
    return " ".join(map(str, filter(None, parts))) or "This service has no tools of its own: send yours in `tools`."


def _tools(names: list[str]) -> str:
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
