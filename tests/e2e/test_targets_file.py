"""targets.yaml as people save it, and as they get it wrong."""

import pytest
from rig import READER

CLEAN = """\
defaults:
  username: reader
  password_env: BMC_PASSWORD
targets:
  - name: büro-01
    redfish: https://127.0.0.1:8443
    tags: [prod, db]
    allow: [power, bmc-reset]
  - name: 010
    ipmi: "[::1]:624"
    tags: [no]
  - name: no
    redfish: ::1
    tags: []
"""
ONE = "targets:\n  - name: a\n    redfish: 127.0.0.1\n"


def listed(rack, content, *words):
    rack.write_config(content)
    result = rack.run("targets", "--json", *words)
    assert result.code == 0, result.err
    return [entry["data"] for entry in result.json]


def test_scalars_stay_as_typed(rack):
    assert [(one["name"], one["redfish"], one["ipmi"], one["tags"], one["allow"]) for one in listed(rack, CLEAN)] == [
        ("büro-01", "https://127.0.0.1:8443", None, ["prod", "db"], ["power", "bmc-reset"]),
        ("010", None, "[::1]:624", ["no"], []),
        ("no", "https://[::1]", None, [], []),
    ]


def test_other_ways_to_save_or_type_it_give_the_same(rack):
    clean = listed(rack, CLEAN)
    for variant in [
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        CLEAN.encode("utf-16"),
        ("\ufeff" + CLEAN).encode("utf-16-be"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "  \n\n"),
        CLEAN.replace("\n", "\t\n"),
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\r"),
        "---\n" + CLEAN + "...\n",
        CLEAN + "\t\n",
        CLEAN.replace(": ", ":\t"),
        CLEAN.replace("name:", "Name :"),
        CLEAN.replace("targets", "TARGETS"),
        CLEAN.replace("[power, bmc-reset]", "Power, BMC-Reset"),
        CLEAN.replace("[prod, db]", "[ Prod , 'db ', ]"),
        CLEAN.replace("https://127.0.0.1:8443", "HTTPS://127.0.0.1:8443/redfish/v1/"),
        "# Größe\n".encode("latin-1") + CLEAN.encode(),
    ]:
        assert listed(rack, variant) == clean, variant


def test_each_mistake_is_named_with_its_line_and_fix(rack):
    for content, line, words in [
        (ONE + "    tgas: [x]\n", 4, "did you mean 'tags'"),
        (ONE + "    Redfish: b\n", 4, "already on line 3"),
        (ONE + "  - name: A\n    ipmi: b\n", 4, "already used"),
        (ONE + "    allow: [powr]\n", 4, "did you mean 'power'"),
        (ONE + "\ttags: [x]\n", 4, "tab"),
        (ONE + "    tags:\u00a0[x]\n", 4, "no-break space"),
        (ONE + '    tags: "prod,\u00a0db"\n', 4, "no-break space"),
        (ONE + "    timeout: 20\n", 4, "unit"),
        (ONE + "    insecure: maybe\n", 4, "true or false"),
        (ONE + "    vendor: del\n", 4, "did you mean 'dell'"),
        (ONE + "    tls_fingerprint: ab:cd\n", 4, "64 hex"),
        (ONE + "    username:\n", 4, "no value"),
        (ONE + '    username: "x\n    tags: [a]\n', 4, "quote"),
        (ONE + "    username: u\n    password_env: $X\n", 5, "no $"),
        (ONE + "    tags: [a b]\n", 4, "commas"),
        (ONE + "    username: u\n    password_env: X\n    password_file: y\n", 6, "keep one"),
        (ONE + "    control: {username: u, password: hush}\n", 4, "inline"),
        (ONE + "    control: {username: u}\n", 4, "password_file"),
        (ONE + "    tags: &a [*a]\n", 4, "alias"),
        (ONE + "---\n" + ONE, 4, "one document"),
        (ONE + "    <<: {}\n", 4, "unknown key"),
        (ONE + "    tags: " + "[" * 100_000, 4, ""),
        (ONE + "    password: !hush\n", 4, "quoted"),
        (ONE.replace("name: a", "name: Off"), 2, "meaning"),
        (ONE.replace("name: a", "name: all"), 2, "meaning"),
        (ONE.replace("name: a", "name: é").encode("latin-1"), 2, "UTF-8"),
        (ONE.replace("name: a", "name: a\u200b"), 2, "invisible"),
        (ONE.replace("127.0.0.1", "127.0.0.010"), 3, "leading zeros"),
        (ONE.replace("127.0.0.1", "https://u:hush@h"), 3, "login"),
        (ONE.replace("127.0.0.1", "ftp://h"), 3, "https://HOST"),
        (ONE.replace("127.0.0.1", "[::1]"), 3, "quote"),
        (ONE.replace("name: a", "name: a[1-3]"), 3, "1 addresses for 3 names"),
        ("targets:\n  - name: a\n", 2, "no address"),
        ("targets:\n  a: 1\n", 1, "list"),
        ("", 1, "targets"),
        (",", 1, ""),
    ]:
        rack.write_config(content)
        result = rack.run("targets")
        assert (result.code, result.out) == (2, ""), content[:200]
        assert f"targets.yaml:{line}: " in result.err and words in result.err and "hush" not in result.err, result.err


def test_ranges_make_a_rack_one_entry(rack):
    content = "targets:\n  - name: db-[08-11]\n    redfish: 127.0.0.[8-11]\n    ipmi: '[::1]:[701-703,710]'\n"
    assert [(one["name"], one["redfish"], one["ipmi"]) for one in listed(rack, content, "DB-[10-11]", "db-08")] == [
        ("db-08", "https://127.0.0.8", "[::1]:701"),
        ("db-10", "https://127.0.0.10", "[::1]:703"),
        ("db-11", "https://127.0.0.11", "[::1]:710"),
    ]
    assert "over 50000" in rack.run("targets", "db-[0-99999999]").err
    assert rack.run("--allow", "power", "power", "db-[08-08]", "on", "--yes", "db-08").code == 3


@pytest.mark.parametrize("ending", ["", "\n", "\r\n", "\n\n"])
def test_a_password_files_line_end_is_not_part_of_the_password(rack, mock, ending):
    rack.add(
        "a", mock(), password_file=str(rack.file("pass", "\ufeff" * (ending == "\r\n") + READER.password + ending))
    )
    result = rack.run("power")
    assert (result.code, result.err) == (0, "")


def test_a_quoted_password_may_hold_a_no_break_space(rack, mock):
    bmc = rack.add("a", mock(read_password="ab\u00a0cd"), password_file=None, password="ab\u00a0cd")
    assert rack.run("power", "a").code == 0 and bmc.stats()["bad_logins"] == 0


def test_a_missing_password_fails_that_target_alone(rack, mock):
    bmc = rack.add("fine", mock(), password_file=str(rack.file("open.pass", READER.password, 0o644)))
    rack.add("no-variable", bmc, password_file=None, password_env="UNSET")
    rack.add("no-file", bmc, password_file="missing.pass")
    rack.add("inline", bmc, password_file=None, password=READER.password)
    result = rack.run("power", "--json")
    fine, no_variable, no_file, inline = result.json
    assert result.code == 2 and fine["data"] == inline["data"] and bmc.stats()["bad_logins"] == 0
    assert "targets.yaml:" in no_variable["error"] and "UNSET is not set" in no_variable["error"]
    assert "targets.yaml:" in no_file["error"] and str(rack.config.parent / "missing.pass") in no_file["error"]
    assert "chmod 600" in result.err and "use password_env" in result.err


def test_system_mode_refuses_an_inline_password(bastion, mock):
    bastion.add("a", mock(), password_file=None, password=READER.password)
    assert bastion.save().launch("read").wait() == 2 and "inline password" in bastion.journal("read")


def test_a_daemon_that_is_down_is_an_error_and_no_change_of_mode(rack, mock):
    bmc = rack.add("a", mock())
    result = rack.run("--socket-dir", "nowhere", "power")
    assert (result.code, bmc.requests()) == (2, []) and "rh-read" in result.err
