"""Measures what scripts, dashboards and agents rely on. Each probe runs the programs and yields facts, one line each.

A release's interface.txt holds the facts of its build. So extend a probe freely, but never change how it words a fact.
"""

import csv
import inspect
import json
import re
import subprocess

from .bastion import AGENT, AGENTS, OPERATOR, SRE, grant
from .bmc import CONTROL, MOCKUPS, READER
from .mcp import LEGACY, REVISIONS, STATELESS, Session, body_of
from .paths import REPO
from .released import records_in
from .support import make_certificate

HEADER = "# What this release offers, as measured by tests/e2e/rig/released_interface.py. Never edit it.\n"
PROBES = {}

# Scripts compare these fields with fixed words, so the words count too.
WORD_FIELDS = {"outcome", "error_kind", "phase", "status", "check", "decision", "delivery", "via", "overall", "kind",
               "unit", "part", "class", "action", "actor", "mode", "vendor"}
# Their keys are a BMC's, and not ours.
OPAQUE_FIELDS = {"body", "headers"}
JSON_TYPES = {str: "string", bool: "boolean", int: "number", float: "number"}

DELL_SYSTEM = "/redfish/v1/Systems/System.Embedded.1"
DELL_TASK = "JID_409020000001"
IMAGES = "https://images.example.net/"  # only ever named to a mock BMC, which fetches nothing
IMAGE = IMAGES + "image.iso"


def probe(function):
    PROBES[function.__name__] = function
    return function


def fixtures_of(function):
    return list(inspect.signature(function).parameters)


# Recording and comparing.

def _implied_by(facts):
    """A fact that goes on implies its beginning: a field that was null may gain a type, an empty list members."""
    return {fact[:end.start()] for fact in facts for end in re.finditer(r"[ .\[]", fact)}


def to_text(facts_by_probe):
    sections = ["\n".join([f"[{name}]", *sorted(set(facts) - _implied_by(facts))]) + "\n"
                for name, facts in facts_by_probe.items()]
    return "\n".join([HEADER, *sections])


def recorded(release):
    _, *parts = re.split(r"(?m)^\[(\w+)\]$", (release / "interface.txt").read_text())
    return {name: set(lines.strip().splitlines()) for name, lines in zip(parts[::2], parts[1::2])}


def broken_promises(released, today):
    """Every fact may be added and none lost, except that a released tool may demand less and never more."""
    def demands(facts):
        return {fact for fact in facts if fact.startswith("required ")}

    # A read's schema may leave its paging envelope open. The `json a read` facts hold the envelope itself.
    released = {fact for fact in released if not fact.startswith("outputSchema a read: ")}
    lost = released - demands(released) - today - _implied_by(today)
    demanded = {fact for fact in demands(today) - released if f"tool {fact.split()[1].rstrip(':')}" in released}
    return [f"gone: {fact}" for fact in sorted(lost)] + [f"new: {fact}" for fact in sorted(demanded)]


# Turning output into facts.

def _leaves(value, path="", key=""):
    if isinstance(value, list):
        yield f"{path}[]"
        for item in value:
            yield from _leaves(item, f"{path}[]")
    elif value is None or value == {} or key in OPAQUE_FIELDS:
        yield path
    elif isinstance(value, dict):
        for name, member in value.items():
            yield from _leaves(member, f"{path}.{name}", name)
    else:
        word = f' "{value}"' if key in WORD_FIELDS and isinstance(value, str) else ""
        yield f"{path} {JSON_TYPES[type(value)]}{word}"


def _fields(label, value):
    return [f"json {label}: {leaf}" for leaf in _leaves(value)]


def _answer(label, result):
    return [f"exit {label}: {result.code}", *_fields(label, result.json)]


def _records(records):
    return [fact for record in records for fact in _fields(f"audit record, {record['phase']}", record)]


def _columns(label, text):
    header = next(csv.reader(text.splitlines()), [])
    return [f"csv {label}: column {number:02} {name}" for number, name in enumerate(header, 1)]


def _metrics(label, text):
    for name, kind in re.findall(r"(?m)^# TYPE (\w+) (\w+)$", text):
        yield f"metric {label}: {name} {kind}"
    for name, labels in re.findall(r"(?m)^(\w+)\{(.*)\} ", text):
        for key, value in re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', labels):
            word = f' "{value}"' if key in ("read", "health", "severity") else ""
            yield f"label {label}: {name} {key}{word}"


def _schema_facts(schema, path=""):
    types = schema.get("type", [])
    yield path
    yield from (f"{path} {kind}" for kind in ([types] if isinstance(types, str) else types) if kind != "null")
    yield from (f"{path} may be {json.dumps(choice)}" for choice in schema.get("enum", []))
    for name, member in schema.get("properties", {}).items():
        yield from _schema_facts(member, f"{path}.{name}")
    if "items" in schema:
        yield from _schema_facts(schema["items"], f"{path}[]")


# The probes.

def _flags(rack, program, *command):
    """Those that --help lists and the program then takes."""
    label = " ".join([program, *command])
    for line in re.findall(r"(?m)^  (-\S+(?: \S+)*)", rack.run(*command, "--help", program=program).out):
        for short, flag, value in re.findall(r"(?:(-\w), )?(--[\w-]+)(?: ([A-Z][A-Z0-9=]*|\S+\|\S+))?", line):
            sample = ["0" if value == "N" else "/no=such"] if value else []
            for name in filter(None, (short, flag)):
                if rack.run(*command, name, *sample, "--help", program=program).code == 0:
                    yield f"flag {label} {name}: takes {'a' if value else 'no'} value"
            yield from (f'choice {label} {flag}: "{choice}"' for choice in value.split("|") if "|" in value)


@probe
def commands_and_flags(rack):
    def completions(*words):
        return rack.run("__complete", *words, "").out.split()

    rack.write_config("targets:\n")
    for program in ("rackhands", "rh-mcp", "rh-read", "rh-gate", "rh-act", "rh-mock"):
        yield from _flags(rack, program)
        if rack.run("--version", program=program).code == 0:
            yield f"flag {program} --version: takes no value"
        yield f"exit {program}, with an unknown flag: {rack.run('--no-such-flag', program=program).code}"
    for first in completions():
        groups = first in ("audit", "config", "policy")
        for command in [[first, second] for second in completions(first)] if groups else [[first]]:
            if rack.run(*command, "--help").code == 0:
                yield f"command rackhands {' '.join(command)}: exists"
            yield from _flags(rack, "rackhands", *command)
    for words in (["--allow"], ["audit", "show", "--phase"], ["power", "NAME"], ["vmedia", "NAME"], ["completion"]):
        yield from (f'choice rackhands {" ".join(words)}: "{choice}"' for choice in completions(*words)
                    if choice != "all" or words == ["--allow"])


@probe
def environment_variables(rack, mock):
    authority = make_certificate(rack.home, "authority")
    bmc = rack.add("db-01", mock(cert=make_certificate(rack.home, "bmc", ca=authority)), allow="power",
                   tls_fingerprint=None)
    hashed = rack.file("authorities/authority.pem", authority[0].read_text()).parent
    subprocess.run(["openssl", "rehash", hashed], check=True)
    other = rack.file("other.yaml", f"targets: [{{name: other, redfish: '{bmc.url}'}}]")
    dry_run = ("power", "db-01", "on", "--dry-run")

    def needs_no_pin(env):
        pins = rack.file(rack.state / "known_bmcs", "")
        return rack.run("power", env=env).code == 0 and bmc.fingerprint not in pins.read_text()

    def has_no_colour(env):
        terminal = rack.terminal("health", env=env)
        return terminal.wait() == 0 and not re.search(r"\x1b\[[0-9;]*m", terminal.output)

    def logs_to(path):
        return lambda env: rack.run("--allow", "power", *dry_run, env=env).code == 0 and path.exists()

    one_bmc = ("--host", bmc.url, "--user", READER.user, "--tls-fingerprint", bmc.fingerprint, "power")
    for name, value, has_effect in [
        ("RACKHANDS_CONFIG", other, lambda env: rack.run("targets", "other", env=env).code == 0),
        ("RACKHANDS_ALLOW", "power", lambda env: rack.run(*dry_run, env=env).code == 0),
        ("RACKHANDS_AUDIT_LOG", rack.home / "other.jsonl", logs_to(rack.home / "other.jsonl")),
        ("RACKHANDS_PASSWORD", READER.password, lambda env: rack.run(*one_bmc, env=env).code == 0),
        ("HOME", rack.home / "away", logs_to(rack.home / "away/.local/state/rackhands/audit.jsonl")),
        ("NO_COLOR", "1", has_no_colour),
        ("TERM", "dumb", has_no_colour),
        ("SSL_CERT_FILE", authority[0], needs_no_pin),
        ("SSL_CERT_DIR", hashed, needs_no_pin),
    ]:
        if not has_effect({}) and has_effect({name: str(value)}):
            yield f"variable {name}: has its effect"


def _add_twin(bmc, collection, path, name, **changes):
    twin = f"{collection}/{name}"
    bmc.put(twin, {**bmc.get(path), "@odata.id": twin, "Id": name, **changes})
    with bmc.edit(collection) as body:
        body["Members"].append({"@odata.id": twin})
        body["Members@odata.count"] = len(body["Members"])


def _add_varied_machines(rack, mock):
    """Between them they show the fields that a healthy machine leaves out."""
    fleet = mock.fleet([*MOCKUPS, "dell-r750", "generic", "generic", "generic"], ipmi={})
    _, hpe, _, _, generic, faulty, twins, fallback, dead = fleet
    for name, bmc in zip(MOCKUPS, fleet):
        rack.add(name, bmc, tags=["mockup"], allow="power")

    rack.add("faulty", faulty, ignore=["power"], **rack.account(*CONTROL))
    faulty.apply(**json.loads((REPO / "mockups/faults/dell-psu-input-lost.json").read_text()))
    with faulty.edit("/redfish/v1/Managers/iDRAC.Embedded.1/LogServices/FaultList/Entries") as faults:
        faults["Members"].append({"Id": "2", "Severity": "Critical", "Message": "A cable is loose."})
    faulty.patch("/redfish/v1/UpdateService/FirmwareInventory/Installed-159-1.13.2__BIOS.Setup.1-1", {"Version": "1.9"})
    faulty.patch(DELL_SYSTEM, {"Boot": {"BootSourceOverrideTarget": "Pxe", "BootSourceOverrideEnabled": "Once"}})
    log = "/redfish/v1/Managers/iDRAC.Embedded.1/LogServices/Sel/Entries#/Members"
    faulty.patch(f"{log}/0", {"Created": "2025-01-01T00:00:00"}).patch(f"{log}/1", {"Created": "soon"})
    hpe.patch("/redfish/v1/Systems/1/LogServices/IML/Entries#/Members/0", {"Oem": {"Hpe": {"Repaired": True}}})

    sensors = "/redfish/v1/Chassis/chassis/Sensors"
    limits = {"LowerCritical": {"Reading": 1}, "UpperCritical": {"Reading": 90}}
    for kind, unit in [("Temperature", "Cel"), ("Rotational", "RPM"), ("Percent", "%"), ("Voltage", "V"),
                       ("Current", "A"), ("Power", "W")]:
        _add_twin(generic, sensors, f"{sensors}/fan1", kind, Name=kind, ReadingType=kind, ReadingUnits=unit, Reading=50,
                  Thresholds=limits)

    rack.add("twins", twins)
    _add_twin(twins, "/redfish/v1/Systems", "/redfish/v1/Systems/system", "board", SystemType="Virtual", Actions={},
              Boot={}, Bios={})
    firmware = "/redfish/v1/UpdateService/FirmwareInventory"
    _add_twin(twins, firmware, f"{firmware}/bios", "bios2")
    twins.set(expand="off").rule(path="*/Drives/drive1", status=403).rule(path="*/Sensors/fan2", status=403)

    rack.add("fallback", fallback.set(link="closed"), ipmi=fallback.ipmi)
    rack.add("dead", dead.set(link="closed"))


@probe
def reads(rack, mock):
    _add_varied_machines(rack, mock)
    whole = [[name] for name in ("targets", "inventory", "health", "power", "storage", "sensors", "events", "firmware",
                                 "boot", "vmedia", "task", "tls-fingerprint")]
    for words in [*whole, ["firmware", "--drift"], ["task", "dell-r750", DELL_TASK]]:
        label = " ".join(words).replace("dell-r750", "NAME").replace(DELL_TASK, "ID")
        yield from _fields(label, rack.run(*words, "--json", "--allow", "power").json)
        one = ["dell-r750"] * (len(words) < 3)
        yield from _columns(label, rack.run(*words, *one, "--format", "csv").out)
        yield from _metrics(label, rack.run(*words, "--format", "prometheus").out)
    for (name,) in whole:
        alone = rack.run(name, "dell-r750", "--json")
        yield f"exit {name} NAME: {alone.code}"
        yield f"json {name} NAME: {'[]' * isinstance(alone.json, list)}.target"
    yield f"exit health, of a faulty machine: {rack.run('health', 'faulty').code}"
    yield f"exit health, of a faulty and a dead machine: {rack.run('health', 'faulty', 'dead').code}"
    yield from _answer("power, of an unknown name", rack.run("power", "nobody", "--json"))
    yield f"exit a read, with no targets.yaml: {rack.run('power', '--config', 'missing.yaml').code}"
    yield f"exit a read, with no daemon: {rack.run('power', '--socket-dir', rack.home).code}"
    yield f"exit an unknown command: {rack.run('no-such-command').code}"


@probe
def writes(rack, mock):
    lost, rejected = {"method": "write", "drop": "after"}, {"method": "write", "status": 400}
    update = ["firmware-update", IMAGE, "--wait"]
    cases = {
        "power, as a dry run": (["power", "off", "--dry-run"], {}),
        "power": (["power", "force-off", "--reason", "a test"], {}),
        "power --wait": (["power", "force-off", "--wait"], {}),
        "power --wait, with no evidence": (["power", "nmi", "--wait"], {}),
        "power, with the answer lost": (["power", "force-restart"], {"rules": [lost]}),
        "power, rejected": (["power", "force-off"], {"rules": [rejected]}),
        "power, over IPMI as a fallback": (["power", "force-off"], {"link": "closed"}),
        "power, with a bad action": (["power", "sideways"], {}),
        "power --despite-task": (["power", "off", "--dry-run", "--despite-task", DELL_TASK], {}),
        "boot --override": (["boot", "--override", "pxe", "--persistent", "--mode", "uefi"], {}),
        "vmedia insert": (["vmedia", "insert", IMAGE], {}),
        "bmc-reset": (["bmc-reset"], {"reboot_ms": 0}),
        "firmware-update": (update[:-1], {"task_end": "never"}),
        "firmware-update --wait": (update, {"task_ms": 0}),
        "firmware-update --wait, staged": (update, {"task_ms": 0, "task_end": "staged"}),
        "firmware-update --wait, failed": (update, {"task_ms": 0, "task_end": "exception"}),
    }
    *bmcs, held = mock.fleet(count=len(cases) + 1, ipmi={})
    for bmc, (label, ((command, *words), scenario)) in zip(bmcs, cases.items()):
        name = f"db-{bmc.index}"
        rack.add(name, bmc.apply(**scenario), allow="all", ipmi=bmc.ipmi)
        yield from _answer(label, rack.run("--allow", "all", command, name, *words, "--yes", name, "--json"))
    with rack.audit_log.open("a") as log:
        log.write('{"time":"torn by a cra')
    yield from _answer("power, without --allow", rack.run("power", "db-0", "off", "--yes", "db-0", "--json"))
    yield from _answer("power, unconfirmed", rack.run("--allow", "power", "power", "db-0", "off", "--json"))

    rack.add("held", held.rule(hold="before"), allow="all")
    waiting = rack.start("--allow", "power", "power", "held", "off", "--yes", "held")
    held.wait_held()
    waiting.terminate()
    yield f"exit power, on SIGTERM: {waiting.wait()}"
    held.clear_rules()
    held.release()
    waiting.communicate()  # its daemons hold the pipes until they have written their last record

    yield from _records(record for record in records_in(rack.audit_log) if record["op"]["target"] != "held")
    yield from _answer("audit show", rack.run("audit", "show", "--target", "db-1", "--phase", "executed", "--json"))
    yield from _answer("audit verify", rack.run("audit", "verify", "--json"))
    rack.audit_log.write_text(rack.audit_log.read_text().replace("a test", "a jest"))
    yield from _answer("audit verify, of a changed log", rack.run("audit", "verify", "--json"))


@probe
def other_commands(rack, mock):
    def answer(label, *words):
        return _answer(label, rack.run(*words, "--json"))

    bmc = mock(ipmi={})
    rack.add("db-01", bmc, allow="all", tls_fingerprint=None, ipmi=bmc.ipmi)
    rack.add("db-02", mock(), **rack.account(READER.user, "wrong"))
    rack.add("db-03", mock())
    # What a mock leaves unknown today, it may state tomorrow.
    yield from (fact for fact in answer("doctor NAME --control", "doctor", "db-01", "--control")
                if not fact.endswith('"unknown"'))
    yield from answer("doctor, with a wrong password", "doctor", "db-02")
    yield from answer("doctor, of an unknown name", "doctor", "nobody")
    yield f"exit doctor --control, refused: {rack.run('doctor', 'db-03', '--control').code}"
    yield from _records(rack.audit())
    yield from answer("capture", "capture", "db-01", "-o", "capture.json")
    yield from answer("vendors", "vendors")
    bmc.new_certificate()
    yield from answer("power, with another certificate", "power", "db-01", "--via", "redfish")
    yield from answer("pin", "pin", "db-01")
    yield from answer("pin --replace, unconfirmed", "pin", "db-01", "--replace")
    yield from answer("pin --replace", "pin", "db-01", "--replace", "--yes", "db-01")
    yield from _answer("mcp --print-config",
                       rack.run("mcp", "--print-config", env={"SSL_CERT_FILE": str(rack.home / "authority.pem")}))

    def policy(*grants):
        return rack.file(f"{grants[0]['name']}.yaml", json.dumps({"version": 1, "grants": grants}))

    sound = ("--policy", policy(grant("sound", ["user:root"], ["firmware"], ["db-01"], images=[IMAGES])))
    strict = ("--policy", policy(grant("strict", ["user:root"], approvers=[f"group:{SRE}"],
                                       limit={"count": 1, "per": "1h"})))
    yield from answer("config check", "config", "check", *sound)
    yield from answer("config check, with an error", "config", "check", "--config", rack.file("bad.yaml", "what: 1"))
    yield from answer("policy check", "policy", "check", *sound)
    yield from answer("policy check, with a warning", "policy", "check",
                      policy(grant("odd", ["user:root"], targets=["tag:nowhere"])))
    yield from answer("policy check, with an error", "policy", "check", policy(grant("wrong", may=["fly"])))
    for files in (sound, strict):
        yield from answer("policy matrix", "policy", "matrix", *files)
    explain = ("policy", "explain", "--user", "root", "db-01")
    yield from answer("policy explain", *explain, "power.on", *strict)
    yield from answer("policy explain, refused", *explain, "power.on", *sound)


def _session(process, revision=LEGACY[-1]):
    session = Session(process, revision, {})
    session.start_reading()
    return session


def _call(session, tool, **arguments):
    response = session.response(session.begin_call(tool, **arguments))
    return body_of(response), response["result"]["isError"]


def _mcp_result(label, answer):
    body, is_error = answer
    return [f"isError {label}: {json.dumps(is_error)}", *_fields(label, body)]


def _serve(rack, revision=LEGACY[-1]):
    return _session(rack.start("mcp", "--allow", "all", encoding=None), revision)


@probe
def mcp_tools(rack):
    rack.write_config("targets:\n")
    for revision in REVISIONS:
        session = _serve(rack, revision)
        if (revision == STATELESS or session.initialize()["protocolVersion"] == revision) and session.tools:
            yield f"revision {revision}"
        session.close()
    for name, tool in session.tools.items():
        yield f"tool {name}"
        yield from (f"argument {name}: {fact}" for fact in _schema_facts(tool["inputSchema"]) if fact[:1] == ".")
        yield from (f"required {name}: {argument}" for argument in tool["inputSchema"].get("required", []))
        kind = "read" if tool["annotations"]["readOnlyHint"] else "write"
        yield f"kind {name}: {kind}"
        for fact in _schema_facts(tool["outputSchema"]):
            if fact[:1] == ".":
                yield f"outputSchema {name if fact.startswith('.results[].data') else 'a ' + kind}: {fact}"


@probe
def mcp_reads(rack, mock):
    _add_varied_machines(rack, mock)
    session = _serve(rack)
    session.initialize()
    calls = [(name, {}) for name in ("list_targets", "get_inventory", "get_health", "get_power_state", "get_storage",
                                     "get_sensors", "get_event_log", "get_firmware_inventory", "get_boot_config",
                                     "get_virtual_media", "list_tasks")]
    calls += [("get_firmware_inventory", {"drift": True}), ("get_task", {"target": "dell-r750", "task_id": DELL_TASK})]
    for tool, arguments in calls:
        for page in session.pages(tool, **arguments):
            for leaf in _leaves(page):
                yield f"json {tool if leaf.startswith(('.results[].data', '.summary')) else 'a read'}: {leaf}"
    cut_short = _mcp_result("a read, cut short", _call(session, "get_health", target="faulty", limit=1))
    yield from (fact for fact in cut_short if ".data." not in fact)
    yield from _mcp_result("a read, of a dead machine", _call(session, "get_power_state", target="dead"))
    yield from _mcp_result("a read, with a bad argument", _call(session, "get_health", via="pigeon"))


@probe
def mcp_writes(rack, mock):
    off = ("power_action", {"action": "force-off"})
    cases = {
        "power_action": (*off, {}),
        "power_action, rejected": (*off, {"rules": [{"method": "write", "status": 400}]}),
        "power_action, with the answer lost": (*off, {"rules": [{"method": "write", "drop": "before"}]}),
        "power_action, over IPMI as a fallback": (*off, {"link": "closed"}),
        "set_boot_override": ("set_boot_override", {"boot_target": "pxe", "persistent": True, "mode": "uefi"}, {}),
        "reset_bmc": ("reset_bmc", {}, {"reboot_ms": 0}),
        "update_firmware": ("update_firmware", {"image_uri": IMAGE}, {"task_end": "never"}),
        "virtual_media": ("virtual_media", {"action": "insert", "image": IMAGE}, {}),
    }
    fleet = mock.fleet(count=len(cases), ipmi={})
    for bmc in fleet:
        one_account = {**rack.account(*CONTROL), "control": None}  # so that each plan has a warning
        rack.add(f"db-{bmc.index}", bmc, allow="all", ipmi=bmc.ipmi, **one_account)
    session = _serve(rack)
    session.initialize()
    for bmc, (label, (tool, arguments, scenario)) in zip(fleet, cases.items()):
        bmc.apply(**scenario)
        arguments = {"target": f"db-{bmc.index}", "reason": "a test", **arguments}
        planned = _call(session, tool, **arguments)
        yield from _mcp_result("a plan", planned)
        yield from _mcp_result(label, _call(session, tool, **arguments, confirm_token=planned[0]["confirm_token"]))
    yield from _mcp_result("a write, with a bad token", _call(session, "reset_bmc", target="db-0", confirm_token="x"))
    yield from _records(record for record in rack.audit() if record["phase"] == "token-rejected")


@probe
def approvals(bastion, mock):
    bastion.add("db-01", mock())
    bastion.grants = [grant("agents", who=[f"group:{AGENTS}"], approvers=[f"group:{SRE}"])]
    bastion.file("known_bmcs", "")
    bastion.start()
    restart = {"target": "db-01", "action": "restart", "reason": "a test"}
    with subprocess.Popen(bastion.command(AGENT, "--allow", "power", "mcp"), stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, env={}, cwd=bastion.root) as server:
        session = _session(server)
        try:
            session.initialize()
            first, second = _call(session, "power_action", **restart), _call(session, "power_action", **restart)
        finally:
            session.close()
    yield from _mcp_result("power_action, awaiting approval", first)

    def answer(label, user, *words):
        return _answer(label, bastion.run(user, *words, "--json"))

    yield from answer("pending", OPERATOR, "pending")
    yield from answer("approve, refused", AGENT, "approve", first[0]["id"], "--yes", "db-01")
    yield from answer("approve", OPERATOR, "approve", first[0]["id"], "--yes", "db-01")
    yield from answer("deny", OPERATOR, "deny", second[0]["id"], "--reason", "not now")
    yield from _records(bastion.audit())
    for daemon, process in bastion.processes.items():
        process.terminate()
        yield f"exit rh-{daemon}, on SIGTERM: {process.wait()}"
    bastion.file("targets.yaml", "what: 1")
    for daemon in list(bastion.processes):
        yield f"exit rh-{daemon}, with a bad targets.yaml: {bastion.launch(daemon).wait()}"


@probe
def mock_control_port(rack, mock):
    bmc = rack.add("db-01", mock(ipmi={}))
    rack.run("power")
    yield from _fields("rh-mock, when ready", bmc.fleet.ready)
    for verb in ("requests", "stats", "machine", "clear-rules", "release", "drop-sessions", "forget",
                 "new-certificate"):
        yield from _fields(f"POST /{verb}", bmc.fleet.control(verb))
