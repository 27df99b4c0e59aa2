"""Seeds the trial's databases, or prints all of its data as values by place.

    python state.py seed|show

It runs in the scratch folder, with the servers' Python, which has the drivers.
"""

import json
import re
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import unquote


def seed(mongo: Any, cache: Any) -> None:
    records = json.loads((Path(__file__).parent / "seed/records.json").read_text())
    for name, documents in records["mongodb"].items():
        mongo.society[name].insert_many(documents)
    cache.set_many(records["memcached"], noreply=False)


def places(mongo: Any, cache: Any) -> Iterator[tuple[str, Any]]:
    for database in set(mongo.list_database_names()) - {"admin", "config", "local"}:
        for name in mongo[database].list_collection_names():
            collection = mongo[database][name]
            for index in collection.list_indexes():
                yield f"{database}.{name}/index/{index['name']}", " ".join(index["key"])
            for document in collection.find():
                yield (place := f"{database}.{name}/{document.pop('_id')}"), "exists"
                yield from ((f"{place}/{field}", value) for field, value in document.items())
    listing = cache.raw_command("lru_crawler metadump hash", "END\r\n").decode()
    for quoted, expiry in re.findall(r"key=(\S+) exp=(\S+)", listing):
        if (value := cache.get(key := unquote(quoted))) is not None:
            yield f"cache/{key}", value.decode()
            if expiry != "-1":
                yield f"cache/{key}/expires", "yes"
    for path in Path().glob("journal/*"):
        yield str(path), " ".join(sorted(re.findall(r"@\w+\{([^,]+),", path.read_text())))
    for path in Path().glob("trees/*"):
        yield str(path), path.stat().st_size


def main() -> None:
    mongo_port, cache_port = map(int, Path("ports").read_text().split())
    mongo = import_module("pymongo").MongoClient("127.0.0.1", mongo_port, serverSelectionTimeoutMS=120_000)
    cache = import_module("pymemcache").Client(("127.0.0.1", cache_port), timeout=30)
    if sys.argv[1] == "seed":
        seed(mongo, cache)
    else:
        print(json.dumps({place: str(value) for place, value in places(mongo, cache)}))


if __name__ == "__main__":
    main()
