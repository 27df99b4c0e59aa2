"""Spans reach a collector, in the caller's trace, and nothing private goes with them."""

import json
import secrets

import pytest
from harness import CONFIG, FAMILIES, MARKER, RATE, TASK, RefusedError, tool_call, write_shop

import rsta
from rsta.learning.diagnose.replay import explanation
from rsta.wiring import open_log

STAGES = ["read", "retrieve", "ground", "signals", "oversight", "score", "choose", "record"]
CALLER = "00f067aa0ba902b7"
BUY = {"task": "Buy the product BOOT-42.", "proposed": [{"object": "buy_product", "parameters": {"sku": "BOOT-42"}}]}


def new_trace():
    trace_id = secrets.token_hex(16)
    return trace_id, f"00-{trace_id}-{CALLER}-01"


def attributes(span):
    return {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in span.attributes}


def assert_stages_under_the_caller(spans, slate):
    [root] = [span for span in spans if span.name == "rsta.rank_actions"]
    stages = sorted((s for s in spans if s.parent_span_id == root.span_id), key=lambda s: s.start_time_unix_nano)
    assert [span.name for span in stages] == [f"rsta.{stage}" for stage in STAGES]
    assert attributes(root)["rsta.slate.id"] == slate["slate_id"]
    assert attributes(root)["rsta.trajectory.id"] == slate["trajectory_id"]
    parents = {span.span_id: span.parent_span_id for span in spans}
    above = root.span_id
    while above in parents:
        above = parents[above]
    assert above.hex() == CALLER


@pytest.mark.parametrize("family", FAMILIES)
def test_each_stage_is_a_span_in_the_trace_named_in_meta(http, collector, family):
    trace_id, traceparent = new_trace()
    slate = http.exchange(family, tool_call(family, {"task": TASK}, traceparent=traceparent))["result"]
    assert_stages_under_the_caller(collector.trace(trace_id, "tools/call rank_actions"), slate["structuredContent"])


@pytest.mark.parametrize("family", FAMILIES)
def test_each_stage_is_a_span_in_the_callers_trace_over_stdio(request, collector, family):
    frontend = request.getfixturevalue(f"stdio_{family}")
    trace_id, traceparent = new_trace()
    meta = {"traceparent": traceparent}
    result = frontend.portal.call(lambda: frontend.client.call_tool("rank_actions", {"task": TASK}, meta=meta))
    assert_stages_under_the_caller(collector.trace(trace_id, "tools/call rank_actions"), result.structured_content)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_traceparent_header_alone_is_enough_for_mcp(http, collector, family):
    trace_id, traceparent = new_trace()
    slate = http.exchange(family, tool_call(family, {"task": TASK}), traceparent=traceparent)["result"]
    collector.trace(trace_id, "tools/call rank_actions")
    assert_stages_under_the_caller(collector.trace(trace_id, "POST /mcp"), slate["structuredContent"])


def test_rest_joins_the_callers_trace_and_the_log_keeps_its_id(rest, collector, shared_state):
    trace_id, traceparent = new_trace()
    slate = rest.post("/v1/rank", {"task": TASK}, traceparent=traceparent).json()

    assert_stages_under_the_caller(collector.trace(trace_id, "POST /v1/rank"), slate)
    assert collector.services == {"rsta"}
    log = open_log(shared_state)
    assert log.decision(slate["slate_id"]).trace_id == trace_id
    log.database.close()


def test_an_outcome_is_a_span_with_its_trajectory(rest, collector):
    trace_id, traceparent = new_trace()
    trajectory = rest.call("rank_actions", task=TASK)["trajectory_id"]
    rest.post("/v1/outcomes", {"trajectory_id": trajectory, "success": True}, traceparent=traceparent)

    spans = {span.name: span for span in collector.trace(trace_id, "rsta.report_outcome")}
    assert attributes(spans["rsta.report_outcome"]) == {"rsta.trajectory.id": trajectory}


def test_a_failed_stage_is_marked_with_the_type_of_its_error_and_not_its_text(rest, collector):
    trace_id, traceparent = new_trace()
    rest.post("/v1/rank", {"trajectory_id": "t_0"}, traceparent=traceparent)

    read = next(span for span in collector.trace(trace_id) if span.name == "rsta.read")
    assert attributes(read) == {"error.type": "NotFoundError"}
    assert (read.status.code, read.status.message, list(read.events)) == (read.status.STATUS_CODE_ERROR, "", [])


def test_no_span_holds_a_signal_or_the_principals_words(http, collector):
    trace_id, traceparent = new_trace()
    http.rest.post("/v1/rank", BUY, traceparent=traceparent)
    http.rest.post("/v1/rank", BUY | {"k": "BOOT-42"}, traceparent=traceparent)
    for family in FAMILIES:
        http.exchange(family, tool_call(family, BUY, traceparent=traceparent))
    last_id, last = new_trace()
    http.rest.post("/v1/rank", {"task": TASK}, traceparent=last)
    collector.trace(last_id)

    spans = collector.trace(trace_id)
    assert sum(span.name == "rsta.signals" for span in spans) == 3
    assert float(RATE) not in [value for span in spans for value in attributes(span).values()]
    assert not [word for word in (MARKER, RATE, "BOOT-42") if word.encode() in b"".join(collector.bodies)]


def test_a_signal_moves_the_slate_but_appears_in_no_answer(frontend):
    slate = frontend.call("rank_actions", **BUY, k=50)
    with pytest.raises(RefusedError) as refused:
        frontend.call("describe_action", object="BOOT-42")
    answers = json.dumps([slate, frontend.call("describe_action", object="buy_product"), str(refused.value)])

    assert (slate["interventions"][0]["mode"], slate["interventions"][0]["object"]) == ("verify", "check_fit")
    assert not [word for word in (MARKER, RATE, "41.7", "42%") if word in answers]


def test_a_rule_or_a_file_that_fails_on_a_signal_does_not_quote_it_to_the_agent(tmp_path, state):
    rule = "  - {name: odd, object: buy_product, when: 'int(signals.returns.note) > 1', require: approval}\n"
    config = write_shop(tmp_path / "shop", CONFIG + rule)
    with rsta.load(config) as service:
        held = service.rank_actions(**BUY, k=50)
        (config.parent / "returns.csv").write_text(f"sku,rate\n{MARKER},{RATE}\n{MARKER},0.5\n")
        stale = service.rank_actions(**BUY, k=50)

    assert ["odd"] in [step.requires for step in held.interventions]
    assert any("signal returns" in warning for warning in stale.warnings)
    assert not [word for word in (MARKER, RATE) if word in held.model_dump_json() + stale.model_dump_json()]
    log = open_log()
    assert MARKER in json.dumps(explanation(log, held.slate_id))
    log.database.close()
