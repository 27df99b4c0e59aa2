"""A large request makes only itself wait. `benchmarks/request_size.py` has the times."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import rsta
from rsta.candidates import catalog
from rsta.core.locks import cached_property

PATIENCE = 60


def tool(name, **schema):
    return {"name": name, "inputSchema": schema or {"properties": {"order_id": {"type": "string"}}}}


@pytest.mark.drill
@pytest.mark.parametrize("encoder", [False, True])
def test_others_are_served_while_one_requests_tools_are_indexed(encoder, request, monkeypatch):
    if encoder:
        request.getfixturevalue("with_encoder")
    begun, may_end, terms = threading.Event(), threading.Event(), catalog.terms

    def slow_terms(text):
        if text == "get_slow_thing":
            begun.set()
            may_end.wait(2 * PATIENCE)
        return terms(text)

    monkeypatch.setattr(catalog, "terms", slow_terms)
    with rsta.load() as service, ThreadPoolExecutor(2) as pool:
        slow = pool.submit(service.rank_actions, "Show order A-1", tools=[tool("get_slow_thing")])
        try:
            assert begun.wait(PATIENCE)
            # Many, since trajectories might share a lock by chance.
            others = (service.rank_actions("Show order A-1", tools=[tool(f"get_{n % 3}")]) for n in range(100))
            assert len(pool.submit(list, others).result(PATIENCE)) == 100
            assert not slow.done()
        finally:
            may_end.set()
        assert slow.result().interventions


def test_threads_that_want_one_property_together_work_it_out_once():
    class Slow:
        @cached_property
        def value(self):
            time.sleep(0.02)
            return object()

    one, other = Slow(), Slow()
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(lambda slow: slow.value, [one, other] * 4))) == 2


def test_a_schema_whose_references_multiply_is_set_aside():
    levels = {f"d{n}": {"anyOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(14)} | {"d14": {"type": "integer"}}
    last = {name: levels[name] for name in ("d12", "d13", "d14")}
    shared = {"properties": {f"p{n}": {"$ref": "#/$defs/d12"} for n in range(500)}, "$defs": last}
    tools = [tool("deep", properties={"a": {"$ref": "#/$defs/d0"}}, **{"$defs": levels}), tool("wide", **shared)]
    with rsta.load() as service:
        warnings = service.rank_actions("Go deep", tools=tools).warnings
    assert [warning.partition(":")[0] for warning in warnings if "set aside" in warning] == ["deep is set aside"]
