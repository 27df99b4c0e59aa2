"""Items too many for memory, in a tantivy index on disk that is updated row by row. Searched by words only."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import tantivy
from tantivy import Occur, Query

from rsta.candidates.items.columns import Columns, budget_of, permissions_of
from rsta.candidates.items.item_index import RULED_OUT_SHOWN, TURNS, Hits, faded
from rsta.candidates.items.reading import Items
from rsta.core.retrieved import By, blend
from rsta.core.state import State
from rsta.core.text.clauses import clauses, refused_terms
from rsta.core.text.encoder import Encoder
from rsta.core.text.words import term_set, terms
from rsta.core.tools import SetAside
from rsta.core.values import Floats, JsonObject, compact

_MAX_QUERIES, _MAX_TERMS, _INDEXED_TERMS = 6, 12, 80
_WRITER_BYTES = 256_000_000
_SKIPPED_KEPT = 100_000
_MAX_NAMESAKES = 100


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("key", indexed=True)
    builder.add_integer_field("named", indexed=True)
    builder.add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    builder.add_text_field("needs", tokenizer_name="raw", index_option="basic")
    builder.add_float_field("price", fast=True)
    builder.add_bytes_field("item", stored=True)
    return builder.build()


def _number(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


def indexed_version(folder: Path) -> str | None:
    """The content hash of what the folder's index holds."""
    try:
        return str(json.loads((folder / "about.json").read_text(encoding="utf-8"))["hash"])
    except (OSError, ValueError, KeyError):
        return None


def update_index(folder: Path, items: Items, hash: str, progress: Callable[[int, int], None]) -> None:
    """Writes only the rows that changed. Readers see the old index until the one commit at the end."""
    (folder / "index").mkdir(parents=True, exist_ok=True)
    index = tantivy.Index(_schema(), str(folder / "index"))
    writer = index.writer(_WRITER_BYTES, 1)
    meaning = compact(
        [items.columns.price, items.columns.stock, items.columns.permission, sorted(items.columns.private)]
    )
    try:
        before = dict(np.load(folder / "rows.npy").tolist())
    except (OSError, ValueError, EOFError):
        before = {}
        writer.delete_all_documents()
    rows = np.empty((len(items.rows), 2), dtype=np.int64)
    for at, item in enumerate(items.rows):
        text = compact(item)
        key, version = rows[at] = _number(item["id"]), _number(meaning + text)
        if (old := before.pop(key, None)) != version:
            if old is not None:
                writer.delete_documents_by_term("key", key)
            writer.add_document(_document(key, item, text, items.columns))
        if at % 5_000 == 0:
            progress(at, len(rows))
    for key in before:
        writer.delete_documents_by_term("key", key)
    # Were the process to die between the commit and these files, the next update must start from nothing.
    (folder / "rows.npy").unlink(missing_ok=True)
    writer.commit()
    writer.wait_merging_threads()
    np.save(folder / "rows.npy", rows)
    columns = asdict(items.columns) | {"private": sorted(items.columns.private)}
    about = {"hash": hash, "columns": columns, "skipped": [asdict(row) for row in items.skipped[:_SKIPPED_KEPT]]}
    (folder / "about.new").write_text(compact(about), encoding="utf-8")
    (folder / "about.new").replace(folder / "about.json")


def _document(key: int, item: JsonObject, text: str, columns: Columns) -> tantivy.Document:
    document = tantivy.Document()
    document.add_integer("key", key)
    for name in columns.keys_of(item):
        document.add_integer("named", _number(name))
    document.add_text("terms", " ".join([*terms(item["title"]), *terms(columns.text(item))[:_INDEXED_TERMS]]))
    if columns.in_stock(item):
        document.add_text("needs", f"={columns.needs(item)}")
    document.add_float("price", columns.price_of(item) or 0.0)
    document.add_bytes("item", text.encode())
    return document


class DiskIndex:
    """An item index on disk, for a large catalog."""

    def __init__(self, folder: Path) -> None:
        about = json.loads((folder / "about.json").read_text(encoding="utf-8"))
        self.columns = Columns(**about["columns"] | {"private": frozenset(about["columns"]["private"])})
        self.skipped = [SetAside(**row) for row in about["skipped"]]
        self.hash: str = about["hash"]
        index = tantivy.Index.open(str(folder / "index"))
        index.config_reader(reload_policy="manual")
        self._schema, self._searcher = index.schema, index.searcher()
        self.size = self._searcher.num_docs

    def get(self, id: str) -> JsonObject | None:
        found = self._top(Query.term_query(self._schema, "key", _number(id)), 1)
        return next((item for item in found if item["id"] == id), None)

    def matching(self, key: str) -> list[JsonObject]:
        found = self._top(Query.term_query(self._schema, "named", _number(key)), _MAX_NAMESAKES)
        return [item for item in found if key in self.columns.keys_of(item)]

    def search(self, state: State, encoder: Encoder | None, limit: int) -> Hits:
        queries = [
            (ago, term_set(part), weights)
            for ago, (_, utterance) in enumerate(reversed(state.recent_turns(TURNS)))
            for part in clauses(utterance.text)
            if (weights := self._weights(term_set(part) - refused_terms(utterance.text)))
        ][:_MAX_QUERIES]
        found: dict[str, JsonObject] = {}
        for _, _, weights in queries:
            found |= {item["id"]: item for item in self._for_clause(weights, state, max(4, limit // len(queries)))}
        items = sorted(found.values(), key=lambda item: item["id"])
        relevance = [faded(self._relevance(weights, items), ago) for ago, _, weights in queries]
        return Hits(items, [said for _, said, _ in queries], np.array(relevance, dtype=np.float32))

    def _weights(self, wanted: frozenset[str]) -> dict[str, float]:
        """The rarest terms that the index has, each with its rarity from 0 to 1."""
        counts = sorted((self._searcher.doc_freq("terms", term), term) for term in wanted)
        known = [(count, term) for count, term in counts if count][:_MAX_TERMS]
        return {term: float(np.log(1 + self.size / count) / np.log(1 + self.size)) for count, term in known}

    def _for_clause(self, weights: dict[str, float], state: State, limit: int) -> list[JsonObject]:
        words = _any(Query.term_query(self._schema, "terms", term, "freq") for term in weights)
        best = self._top(words, 3 * limit)
        infeasible = [item for item in best if self.columns.obstacle(item, state.principal)]
        feasible = [item for item in best if item not in infeasible]
        # Filtering in the index is several times slower, so it is done only when too few of the best can be had.
        if len(feasible) < limit and len(best) == 3 * limit:
            feasible = self._top(Query.boolean_query([(Occur.Must, words), *self._filters(state.principal)]), limit)
        return [*feasible[:limit], *infeasible[:RULED_OUT_SHOWN]]

    def _filters(self, principal: JsonObject) -> list[tuple[Occur, Query]]:
        allowed = (f"={name}" for name in sorted(permissions_of(principal)))
        filters = [_any(Query.term_query(self._schema, "needs", name, "basic") for name in allowed)]
        if (budget := budget_of(principal)) is not None:
            filters.append(Query.range_query(self._schema, "price", tantivy.FieldType.Float, None, float(budget)))
        return [(Occur.Must, Query.const_score_query(query, 0.0)) for query in filters]

    def _top(self, query: Query, limit: int) -> list[JsonObject]:
        hits = self._searcher.search(query, limit, count=False).hits
        return [json.loads(self._searcher.doc(address)["item"][0]) for _, address in hits]

    def _relevance(self, weights: dict[str, float], items: Sequence[JsonObject]) -> Floats:
        """On the scale of a small index without an encoder."""
        match = np.zeros((len(By), len(items)), dtype=np.float32)
        match[By.MEANING :] = np.nan
        for at, item in enumerate(items):
            title, text = term_set(item["title"]), term_set(self.columns.text(item))
            match[By.WORDS, at] = sum(w * (1.0 if t in title else 0.6) for t, w in weights.items() if t in text)
            match[By.NAME, at] = len(title & weights.keys()) / max(1, len(title))
        return blend(match)


def _any(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])
