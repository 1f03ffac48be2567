"""An upstream's schema as a model server gets it, and its arguments as the upstream gets them."""

import json

import jsonschema
import pytest

from support.model import calls, says
from support.other_server import Others

SCHEMA = {
    "type": "object",
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "$defs": {
        "Node": {
            "type": "object",
            "properties": {
                "size": {"type": "number"},
                "children": {"type": "array", "items": {"$ref": "#/$defs/Node"}},
            },
        }
    },
    "properties": {
        "n": {"type": "integer", "maximum": 10},
        "ids": {"type": "array", "items": {"type": "integer"}, "maxItems": 10000},
        "code": {"type": "string", "pattern": "\\d+", "description": "A code."},
        "note": {"type": ["string", "null"], "maxLength": 8192},
        "dry_run": {"anyOf": [{"type": "boolean"}, {"type": "null"}], "default": None},
        "order": {"enum": ["asc", "desc"]},
        "tree": {"allOf": [{"$ref": "#/$defs/Node"}]},
        "either": {"oneOf": [{"type": "string"}, {"type": "integer"}]},
        "counts": {"type": "object", "additionalProperties": {"type": "integer"}},
        "pair": {"type": "array", "prefixItems": [{"type": "string"}], "items": False},
        "kind": {"const": "a"},
        "anything": True,
    },
    "required": ["n", "absent"],
    "additionalProperties": False,
}

MENDED = [
    ({"n": "5", "ids": "[1, 2]"}, {"n": 5, "ids": [1, 2]}),
    ({"ids": ["1", 2], "code": 7}, {"ids": [1, 2], "code": "7"}),
    (
        {"ids": "3", "dryRun": "True", "order": "DESC"},
        {"ids": [3], "dry_run": True, "order": "desc"},
    ),
    (
        {"tree": "{'size': '1.5'}", "counts": {"a": "1"}},
        {"tree": {"size": 1.5}, "counts": {"a": 1}},
    ),
    ({"ids": "", "code": None, "dry_run": "null"}, {"dry_run": None}),
]
UNTOUCHED = [
    {"code": "007", "note": "null", "either": "5", "anything": "[1]", "pair": ["1"]},
    {"n": "5 or 6", "ids": "[1, 2", "order": "up", "other": "1", "note": None, "code": ""},
    {"n": None, "dry_run": True, "dryRun": "x"},
]


@pytest.fixture
def others(gateway):
    with Others(gateway.folder) as made:
        offer(gateway, made, SCHEMA)
        yield made
        gateway.stop()


def offer(gateway, others, schema):
    gateway.configure(
        upstreams={"up": others.entry(tools=[{"name": "find", "inputSchema": schema}])},
        slaves={"finder": {"tools": ["@up"]}},
    )


def received(others):
    return [call["params"]["arguments"] for call in others.got("tools/call")]


def offered(gateway, model):
    model.play(says("Nothing to do."))
    gateway.delegate(slave_type="finder")
    return model.requests[0]["tools"][0]["function"]["parameters"]


def test_near_misses_are_mended_for_masters_and_slaves(gateway, model, others):
    cases = MENDED + [(same, same) for same in UNTOUCHED]
    for given, _ in cases:
        gateway.ok("up__find", **given)
    for number, (given, _) in enumerate(cases):
        model.play(calls("up__find", **given), says("Found."))
        gateway.delegate(f"find {number}", slave_type="finder")
    assert json.dumps(received(others)) == json.dumps([wanted for _, wanted in cases] * 2)


def test_a_call_in_qwens_xml_gets_the_types_of_the_schema(gateway, model, others):
    values = {"n": "5", "ids": "[1, 2]", "code": "12", "dry_run": "false"}
    inner = "".join(f"<parameter={key}>\n{value}\n</parameter>\n" for key, value in values.items())
    xml = f"<tool_call>\n<function=up__find>\n{inner}</function>\n</tool_call>"
    model.play(says(xml), says("Found."))
    gateway.delegate(slave_type="finder")
    assert received(others) == [{"n": 5, "ids": [1, 2], "code": "12", "dry_run": False}]


def assert_is_simple(schema):
    """Model servers are reported to refuse other keywords, boolean schemas and lists of types."""
    plain = {"type", "description", "enum", "properties", "required", "items"}
    assert set(schema) <= plain | {"anyOf", "additionalProperties"}
    assert "anyOf" in schema or isinstance(schema["type"], str)
    assert set(schema.get("required", [])) <= set(schema.get("properties", {}))
    for inner in [*schema.get("properties", {}).values(), *schema.get("anyOf", [])]:
        assert_is_simple(inner)
    if "items" in schema:
        assert_is_simple(schema["items"])


def test_a_model_gets_a_simple_schema_and_a_master_the_whole(gateway, model, others):
    simple = offered(gateway, model)
    assert_is_simple(simple)
    described = {"type": "string", "description": "A code. (pattern: \\d+)"}
    assert simple["properties"]["code"] == described and simple["required"] == ["n"]
    valid = {"n": 1, "note": None, "tree": {"children": [{"size": 1, "children": []}]}, "kind": "a"}
    jsonschema.validate(valid | {"either": 1, "anything": [1], "pair": ["x"]}, simple)
    for wrong in {"tree": {"size": "x"}}, {"order": "up"}, {"kind": "b"}, {"either": []}:
        assert not jsonschema.Draft202012Validator(simple).is_valid(valid | wrong)
    [tool] = [t for t in gateway.rpc("tools/list")["result"]["tools"] if t["name"] == "up__find"]
    assert tool["inputSchema"]["properties"]["code"] == SCHEMA["properties"]["code"]


def test_alternatives_at_the_top_become_one_object(gateway, model, others):
    forms = [
        {"properties": {"by": {"const": "id"}, "id": {"type": "integer"}}, "required": ["id"]},
        {"properties": {"by": {"const": "name"}, "name": {"type": "string"}}},
    ]
    offer(gateway, others, {"type": "object", "oneOf": forms})
    simple = offered(gateway, model)
    assert_is_simple(simple)
    assert list(simple["properties"]) == ["by", "id", "name"]
    for valid in {"by": "id", "id": 1}, {"by": "name", "name": "x"}:
        jsonschema.validate(valid, simple)


def test_references_that_multiply_are_cut_short(gateway, model, others):
    def level(number):
        return {"properties": {name: {"$ref": f"#/$defs/{number + 1}"} for name in "abcdef"}}

    levels = {str(number): level(number) for number in range(30)} | {"30": {"type": "string"}}
    offer(gateway, others, {"type": "object", "$defs": levels} | level(0))
    assert len(json.dumps(offered(gateway, model))) < 20_000
