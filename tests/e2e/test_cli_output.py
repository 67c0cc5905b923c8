"""Tables, JSON, CSV and metrics, and the habits of the command line."""

import csv
import io
import json
import os
import re
import signal
import subprocess
import unicodedata

import pytest
from rig import MOCKUPS, REPO, Terminal, captures, closed_port
from rig.reader import DELL_DRIVE, status

THERMAL = "/redfish/v1/Chassis/System.Embedded.1/Thermal"
BIOS = "/redfish/v1/UpdateService/FirmwareInventory/Installed-159-1.13.2__BIOS.Setup.1-1"
READS = ("targets", "inventory", "health", "power", "storage", "sensors", "events", "firmware", "boot", "vmedia",
         "task", "tls-fingerprint")
PROMETHEUS = REPO / "packaging" / "prometheus"


@pytest.fixture
def bmc(mock, rack):
    return rack.add("db-01", mock(), tags=["prod"])


@pytest.fixture
def add_dead(rack):
    with closed_port() as port:
        yield lambda name="dead", **keys: rack.add(name, redfish=f"https://127.0.0.1:{port}", **keys)


def fan(bmc, index, **change):
    bmc.patch(f"{THERMAL}#/Fans/{index}", change)


def width(text):
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def on_terminal(rack, *words, columns=120, **env):
    terminal = rack.terminal(*words, columns=columns, env=env)
    terminal.wait()
    return re.sub(r"\[\d+:\d\d\][^\r]*|\r\x1b\[K", "", terminal.output)


def promtool(*words, stdin=None):
    done = subprocess.run(["promtool", *words], input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_health_lists_problems_first_and_an_error_wins_the_exit_code(rack, mock, add_dead):
    good, warm, bad, blind = mock.fleet(count=4)
    fan(warm, 0, Status={"Health": "Warning"})
    fan(bad, 1, Status={"Health": "Critical"})
    blind.rule(path="*/Storage*", status=500)
    for name, one in (("good", good), ("blind", blind), ("warm", warm), ("bad", bad)):
        rack.add(name, one)
    add_dead()
    result = rack.run("health")
    *lines, count = result.out.splitlines()
    rows = [line.split()[:2] for line in lines]
    assert count == "1 OK, 1 Critical, 1 Warning, 1 Unknown, 1 unreachable"
    assert list(dict(rows).items()) == [("TARGET", "HEALTH"), ("bad", "Critical"), ("dead", "not"),
                                        ("warm", "Warning"), ("blind", "Unknown"), ("good", "OK")]
    assert result.code == 2 and "System Board Fan2" in result.out and "ERROR dead: " in result.err
    assert [rack.run("health", name).code for name in ("good", "blind", "bad", "nameless")] == [0, 1, 1, 2]
    assert [entry["target"] for entry in rack.run("health", "--json").json] == ["good", "blind", "warm", "bad", "dead"]


def test_json_is_an_object_only_for_one_name_and_only_on_some_reads(rack, bmc):
    for read in READS:
        alone = read in ("sensors", "events", "firmware", "boot", "vmedia", "task")
        assert isinstance(rack.run(read, "db-01", "--json").json, dict if alone else list), read
    for words in ([], ["all"], ["tag:prod"], ["db-[01-01]"]):
        assert isinstance(rack.run("--format", "json", "sensors", *words).json, list)


def test_task_takes_a_second_word_for_a_target_when_it_is_one(rack, bmc):
    rack.add("db-02", bmc)
    assert [entry["target"] for entry in rack.run("task", "db-01", "db-02", "--json").json] == ["db-01", "db-02"]
    assert rack.run("task", "db-01", "JID_9", "--json").json["error_kind"] == "not_found"


def test_columns_line_up_with_wide_characters_and_the_problem_on_top(rack, bmc):
    fan(bmc, 0, Name="冷却ファン 1")
    fan(bmc, 1, Name="Lu\u0308fter 2", Status={"Health": "Critical"})
    header, *rows = rack.run("sensors", "db-01", "--kind", "fan").out.splitlines()
    assert rows[0].startswith("Lu\u0308fter 2") and "冷却ファン 1" in rows[1] and "6720 RPM" in rows[1]
    assert {width(row[:row.index("  fan") + 2]) for row in rows} == {header.index("KIND")}


@pytest.mark.parametrize("columns", [30, 80])
def test_tables_fit_the_terminal_and_lose_nothing(rack, bmc, columns):
    fan(bmc, 0, Name="冷却" * 30 + " with a very long name " + "Q" * 90)
    for read in ("sensors", "inventory", "events", "tls-fingerprint"):
        shown = on_terminal(rack, read, columns=columns, NO_COLOR="1")
        assert max(width(line) for line in shown.splitlines() if line[:4] not in ("NOTE", "WARN")) <= columns, shown
        assert read != "sensors" or (shown.count("冷"), shown.count("Q")) == (30, 90)


def test_a_narrow_terminal_gives_up_spare_columns_and_says_so(rack, mock):
    for name, one in zip(MOCKUPS, mock.fleet(MOCKUPS)):
        rack.add(name, one)
    shown = on_terminal(rack, "inventory", columns=80, NO_COLOR="1")
    assert re.search(r"\nlenovo-sr650-v2 .* On +OK\n", shown) and "no room for BMC FIRMWARE" in shown
    assert "no room" not in on_terminal(rack, "inventory", columns=200)


def test_colour_only_on_a_terminal_and_never_from_a_bmc(rack, bmc):
    fan(bmc, 0, Name="Fan\x1b[2J\r\n\u202e1", Status={"Health": "Critical"})
    coloured = on_terminal(rack, "health")
    assert "\x1b[1;31mCritical" in coloured and "\x1b[2J" not in coloured and "\u202e" not in coloured
    assert "\x1b" not in on_terminal(rack, "health", NO_COLOR="1") + on_terminal(rack, "health", TERM="dumb")
    for form in ("table", "json", "csv", "prometheus"):
        assert not re.search("[\x1b\u202e]", rack.run("sensors", "--format", form).out)


def test_a_closed_pipe_is_quiet_and_a_full_disk_is_not(rack, bmc):
    reading, writing = os.pipe()
    os.close(reading)
    result = rack.run("sensors", stdout=writing)
    os.close(writing)
    assert (result.code, result.err) == (0, "")
    with open("/dev/full", "w") as full:
        result = rack.run("sensors", stdout=full)
    assert result.code == 2 and "could not be written" in result.err


def test_a_thousand_like_warnings_are_folded(rack):
    rack.write_config("targets:\n  - name: n[0001-1000]\n    redfish: http://127.0.0.1:[20001-21000]\n")
    result = rack.run("targets")
    assert len(result.out.splitlines()) == 1001
    assert len(result.err.splitlines()) == 4 and "997 more" in result.err
    assert len(rack.run("targets", "-v").err.splitlines()) == 1000


def test_a_long_read_shows_progress_and_ctrl_c_prints_what_has_arrived(rack, mock):
    quick, stuck = mock.fleet(count=2)
    rack.add("stuck", stuck.set(link="silent"))
    rack.add("quick", quick)
    terminal = rack.terminal("power", env={"NO_COLOR": "1"}).expect("read 1 of 2")
    assert terminal.interrupt().wait() == -signal.SIGINT
    assert re.search(r"stuck +not read\nquick +On +os_running .*\n", terminal.output)
    assert "1 of 2 targets" in terminal.output


def test_verbose_traces_requests_on_standard_error(rack, bmc):
    result = rack.run("-v", "power", "--json")
    assert result.data["power_state"] == "On" and re.search(r"TRACE db-01: .*/redfish/v1.*\d ?ms", result.err)
    assert "mock-read" not in result.err and "Basic" not in result.err


def test_csv_keeps_numbers_and_defuses_formulas(rack, bmc, add_dead):
    names = ["=cmd|' /C calc'!A0", '@SUM(1,"2")', "-1+2;=3", "+4"]
    bmc.patch(THERMAL, {"Fans": [{"MemberId": str(i), "Name": name, "Reading": 6000, "ReadingUnits": "RPM"}
                                 for i, name in enumerate(names)]})
    add_dead()
    rows = list(csv.DictReader(io.StringIO(rack.run("sensors", "--format", "csv").out)))
    assert [row["name"] for row in rows if row["kind"] == "fan"] == [
        "'=cmd|' /C calc'!A0", '\'@SUM(1,"2")', "'-1+2;'=3", "'+4"]
    assert next(row for row in rows if "Inlet" in row["name"])["lower_critical"] == "-7"
    assert rows[-1]["target"] == "dead" and rows[-1]["error"] and rows[-1]["reading"] == ""


def test_every_read_prints_in_every_format(rack, mock, add_dead):
    for name, one in zip(MOCKUPS, mock.fleet(MOCKUPS)):
        rack.add(name, one)
    add_dead()
    for read in READS:
        table, sheet, metrics = (rack.run(read, "--format", form).out for form in ("table", "csv", "prometheus"))
        rows = list(csv.reader(io.StringIO(sheet)))
        assert len({len(row) for row in rows}) == 1 and len(set(rows[0])) == len(rows[0]), read
        assert read == "task" or all(name in table and name in sheet for name in MOCKUPS), read
        assert metrics.count("\nrackhands_up{") == 6
        promtool("check", "metrics", stdin=metrics)


def test_metrics_are_in_base_units_with_no_sample_for_what_is_unknown(rack, bmc, add_dead):
    fan(bmc, 0, Name='Fan "A\\', Reading=40, ReadingUnits="Percent")
    fan(bmc, 1, Name="Mute", Reading=None, Status=None)
    add_dead()
    text = rack.run("sensors", "--format", "prometheus").out
    samples = [line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#")]
    values = {series: float(value) for series, value in samples}
    assert len(values) == len(samples)
    assert [value for series, value in values.items() if series.startswith("rackhands_sensor_ratio")
            and r'name="Fan \"A\\"' in series] == [0.4]
    assert [series for series in values if "Mute" in series and "critical" not in series] == []
    assert (values['rackhands_up{target="db-01",read="sensors"}'],
            values['rackhands_up{target="dead",read="sensors"}']) == (1, 0)
    assert {series.split("{")[0] for series in values if "dead" in series} == {
        "rackhands_up", "rackhands_read_duration_seconds"}
    promtool("check", "metrics", stdin=text)


def test_the_alert_rules_fire_as_their_own_test_says():
    promtool("test", "rules", PROMETHEUS / "alerts_test.yaml")


def test_the_timers_script_feeds_the_rules_and_leaves_no_stale_file(rack, bmc, tmp_path, add_dead):
    folder = tmp_path / "textfiles"
    folder.mkdir()
    bmc.patch(DELL_DRIVE, status("Warning"))
    (problem,) = rack.run("--json", "health").data["problems"]
    rack.targets[0]["ignore"] = [
        {"problem": problem["id"], "health": "Warning", "until": "2099-01-01T00:00:00Z", "reason": "ordered"}]
    add_dead()
    command = [PROMETHEUS / "rackhands-metrics.sh", folder, "health", "sensors", "storage"]
    assert subprocess.run(command, env=rack.environment(), capture_output=True).returncode == 0
    text = "".join(path.read_text() for path in folder.iterdir())
    assert len(list(folder.iterdir())) == 3
    for metric in re.findall(r"rackhands_\w+", (PROMETHEUS / "alerts.yaml").read_text()):
        assert f"\n{metric}{{" in text
    rack.write_config("targets: [oops")
    assert subprocess.run(command, env=rack.environment(), capture_output=True).returncode == 1
    assert list(folder.iterdir()) == []


def test_drift_shows_who_has_which_version_and_who_was_not_compared(rack, mock, add_dead):
    *dells, hpe = mock.fleet(["dell-r750"] * 3 + ["hpe-dl380-gen10"])
    dells[0].patch(BIOS, {"Version": "1.9.0"})
    for name, one in zip(("db-01", "db-02", "db-03", "web"), (*dells, hpe)):
        rack.add(name, one)
    add_dead()
    result = rack.run("firmware", "--drift", "--json")
    assert {model["model"]: model["drift"] for model in result.json["models"] if model["drift"]} == {
        "PowerEdge R750": [{"component": "BIOS", "versions": [{"version": "1.13.2", "targets": ["db-02", "db-03"]},
                                                              {"version": "1.9.0", "targets": ["db-01"]}]}]}
    assert (result.code, [one["target"] for one in result.json["skipped"]]) == (2, ["dead"])
    assert re.search(r"BIOS +1\.9\.0 +db-01\n.*only one of its model", rack.run("firmware", "--drift").out)


def test_drift_shows_both_idrac_versions_of_the_dell_captures(rack, mock):
    names = [name for name in captures.NAMES if name.startswith("dell")]
    for name, one in zip(names, mock.fleet(names)):
        rack.add(name, one)
    versions = {entry["data"]["bmc_firmware"] for entry in rack.run("inventory", "--json").json}
    shown = rack.run("firmware", "--drift").out
    assert len(versions) == 2 and all(re.search(f"Remote Access Controller +{v} ", shown) for v in versions), shown


def test_pin_replace_shows_both_fingerprints_and_needs_the_name(rack, mock):
    bmc = rack.add("db-01", mock(), tls_fingerprint=None)
    old = bmc.fingerprint
    assert rack.run("pin", "--known-bmcs").out == f"127.0.0.1:{bmc.port} sha256:{old}  # db-01\n"
    assert bmc.requests() == [] and rack.run("power").code == 0
    bmc.new_certificate()
    assert "DIFFERS" in rack.run("pin").out
    for words in (["db-01"], ["db-01", "--yes", "db-02"], ["all", "--yes", "all"]):
        assert rack.run("pin", "--replace", *words).code == 3
    assert rack.run("power").code == 2
    terminal = rack.terminal("pin", "db-01", "--replace").expect(f"old sha256:{old}")
    assert terminal.expect(f"new sha256:{bmc.fingerprint}").expect("confirm: ").type("db-01").wait() == 0
    assert rack.run("power").code == 0


def test_pin_replace_says_when_targets_yaml_decides(rack, bmc):
    bmc.new_certificate()
    result = rack.run("pin", "db-01", "--replace", "--yes", "db-01")
    assert result.code == 3 and "`tls_fingerprint` in" in result.err and bmc.fingerprint in result.err
    assert not (rack.state / "known_bmcs").exists()


def test_every_command_has_help_with_examples_whose_flags_it_takes(rack):
    overview = rack.run("--help").out
    names = set(re.findall(r"^  ([a-z][a-z-]+(?: [a-z]+)?)  +[A-Z]", overview, re.M)) - {"mcp"}
    assert {"health", "audit show", "firmware-update"} <= names
    manual = (REPO / "docs" / "commands.md").read_text()
    for name in names:
        page = rack.run(*name.split(), "--help").out
        examples = page.partition("Examples:")[2].partition("\n\n")[0]
        assert f" {name}" in examples and f"`{name}" in manual, name
        for flag in re.findall(r"--[a-z-]+", examples):
            assert f" {flag}" in page.partition("Examples:")[0] + overview, (name, flag)
    assert re.fullmatch(r"rackhands \d+\.\d+\.\d+\n", rack.run("--version").out)


def test_mistakes_get_exit_2_and_a_next_step(rack, add_dead):
    add_dead("db-01")
    for words, hint in {"helth": "did you mean 'health'", "health db-1": "did you mean 'db-01'",
                        "health --jsno": "did you mean '--json'", "audit verfy": "did you mean 'verify'",
                        "sensors --kind fans": "did you mean 'fan'", "health --wait": "health has no flag",
                        "events -n 0": "1 or more", "events --since 24": "such as 24h", "events -n": "--help",
                        "health --password=hunter2": "RACKHANDS_PASSWORD", "": "Usage:"}.items():
        result = rack.run(*words.split())
        assert (result.code, result.out) == (2, "") and hint in result.err and "hunter2" not in result.err, words


def test_mcp_gets_the_global_flags_and_its_own(rack, bmc):
    entry = json.dumps(rack.run("--allow", "power", "--config", rack.config, "mcp", "--print-config").json)
    assert "power" in entry and str(rack.config) in entry


def complete_in_bash(rack, line):
    script = 'source <(rackhands completion bash); COMP_LINE=$1 COMP_POINT=${#1}; _rackhands; echo "${COMPREPLY[*]}"'
    done = subprocess.run(["bash", "-c", script, "bash", line], env=rack.environment(), capture_output=True, text=True)
    assert done.stderr == ""
    return done.stdout.split()


def test_completion_offers_commands_targets_tags_actions_and_flags(rack, add_dead):
    add_dead("db-01", tags=["prod"])
    other = rack.file("other.yaml", "targets: [{name: lab-7, ipmi: 127.0.0.1}]")
    for line, expected in {"hea": ["health"], "audit ": ["follow", "show", "verify"],
                           "health ": ["all", "db-01", "tag:prod"],
                           "health tag:p": ["prod"], "bmc-reset ": ["db-01"], "sensors --ki": ["--kind"],
                           "--allow power power db-01 force": ["force-off", "force-restart"],
                           "boot db-01 --override p": ["pxe"], f"--config {other} health l": ["lab-7"],
                           "--config ": [], "--config /no/such health ": []}.items():
        assert complete_in_bash(rack, "rackhands " + line) == expected, line


def test_completion_works_in_fish_and_zsh(rack, add_dead):
    add_dead("db-01", tags=["prod"])
    script = "rackhands completion fish | source; complete -C 'rackhands health '"
    fish = subprocess.run(["fish", "--no-config", "-c", script], env=rack.environment(), capture_output=True, text=True)
    assert fish.stdout.split() == ["all", "db-01", "tag:prod"], fish.stderr
    zsh = Terminal(["zsh", "-f"], rack.environment(), rack.home)
    try:
        zsh.type("autoload compinit; compinit -uD; source <(rackhands completion zsh); echo $((6 * 7))").expect("42\n")
        zsh.send("rackhands targ\t tag:p\t\n").expect("USABLE NOW").expect("db-01")
    finally:
        zsh.close()
