"""Each read's real output fits the schema that is derived from its declaration, and has no field beyond it."""

import jsonschema
import pytest
from rig import captures
from rig.mcp import READ_COMMANDS, READ_TOOLS

FLAGS = {"events": ["-n", "1000", "--all-logs"]}


def closed(schema):
    """The same schema, refusing any property that it does not name."""
    if isinstance(schema, list):
        return [closed(one) for one in schema]
    if not isinstance(schema, dict):
        return schema
    return {key: closed(value) for key, value in schema.items()} | (
        {"additionalProperties": False} if schema.get("type") == "object" and "properties" in schema else {})


def validator_for(session, tool):
    """For an entry. What surrounds its data is the same in all tools, and is published as open."""
    def data_of(name):
        return session.tools[name]["outputSchema"]["properties"]["results"]["items"]["properties"]["data"]

    data = data_of(tool)
    if tool == "get_report":  # its parts are published with their own tools
        parts = {"tasks" if command == "task" else command: {"anyOf": [data_of(name), {"type": "null"}]}
                 for name, command in READ_COMMANDS.items()}
        data = data | {"properties": parts | data["properties"]}
    schema = {"properties": {"data": closed(data)}, "$defs": session.tools["get_health"]["outputSchema"]["$defs"]}
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


def check_every_read(rack, session):
    """Returns the tools whose read gave data."""
    entries = {tool: rack.run(command, "all", "--json", *FLAGS.get(command, [])).json
               for tool, command in READ_COMMANDS.items()}
    entries["get_task"] = [rack.run("task", entry["target"], task["id"], "--json").json
                           for entry in entries["list_tasks"] for task in entry.get("data", {}).get("tasks", [])[:2]]
    for tool, found in entries.items():
        for entry in found:
            validator_for(session, tool).validate(entry)
    return {tool for tool, found in entries.items() if any("data" in entry for entry in found)}


def test_every_read_of_every_capture(mock, rack, serve):
    for name, bmc in zip(captures.NAMES, mock.fleet(captures.NAMES)):
        rack.add(name, bmc)
    session = serve()
    assert check_every_read(rack, session) == set(READ_TOOLS) == set(session.tools)
    drift = validator_for(session, "get_firmware_inventory")
    pages = session.pages("get_firmware_inventory", drift=True)
    assert any(entry.get("data", {}).get("drift") for page in pages for entry in page["results"])
    for entry in (entry for page in pages for entry in page["results"]):
        drift.validate(entry)


def test_every_read_over_ipmi(mock, rack, serve):
    rack.add("a", ipmi=mock("generic", ipmi={}).ipmi)
    assert check_every_read(rack, serve()) == set(READ_TOOLS) - {
        "get_storage", "get_virtual_media", "list_tasks", "get_task"}


@pytest.mark.parametrize("data", [{"overall": "Fine"}, {"power_state": 1}, {"problems": [{"serail": "x"}]}], ids=str)
def test_the_schema_can_refuse(mock, rack, serve, data):
    rack.add("a", mock())
    validator = validator_for(serve(), "get_health")
    assert validator.is_valid({"target": "a", "via": None, "data": {"overall": "OK"}})
    assert not validator.is_valid({"target": "a", "via": None, "data": data})
