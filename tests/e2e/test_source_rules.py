"""Rules of the source that the compiler or the build holds, and the size of the trusted part."""

import json
import re
import shlex
import subprocess

import pytest
from rig import BIN, REPO

PRELUDE = """
#include "common/plansig/plansig.hpp"
#include "common/writes/writes.hpp"
using namespace rh;
struct Pair { int a, b; };
"""
FUNCTION = "void f(const plansig::Key& key, const plan::Plan& plan, const targets::Target& target) { %s }"
CHECKED = "plan::check(plan, target, Mode::local)"


def compile_errors(folder, code):
    """With the project's flags, but without the -Werror that a packager's build lacks. `folder` is searched first."""
    commands = json.loads((BIN.parent / "compile_commands.json").read_text())
    words = shlex.split(next(one["command"] for one in commands if one["file"].endswith("rh-gate/main.cpp")))
    flags = [word for word in words[1:words.index("-o")] if word != "-Werror"]
    (folder / "try.cpp").write_text(PRELUDE + code)
    done = subprocess.run([words[0], f"-I{folder}", *flags, "-fsyntax-only", folder / "try.cpp"], capture_output=True,
                          text=True)
    return done.stderr if done.returncode else ""


def test_the_right_forms_compile(tmp_path):
    signs = f'std::ignore = key.sign({CHECKED}.or_throw(), target, {{}}, "");'
    assert compile_errors(tmp_path, "RH_FIELDS(Pair, a, b)" + FUNCTION % signs) == ""


@pytest.mark.parametrize("code, complaint", [
    (FUNCTION % f"{CHECKED};", "unused-result"),
    (FUNCTION % f"std::ignore = *{CHECKED};", "deleted"),
    (FUNCTION % "plan::CheckedPlan{plan};", "private"),
    (FUNCTION % 'std::ignore = key.sign(plan, target, {}, "");', "CheckedPlan"),
    ("RH_FIELDS(Pair, a)", "decompos"),
], ids=["a dropped Result", "an untested Result", "a CheckedPlan by hand", "signing unchecked", "a field left out"])
def test_a_mistake_does_not_compile(tmp_path, code, complaint):
    assert complaint in compile_errors(tmp_path, code)


@pytest.mark.parametrize("edits, complaint", [
    ({r"light_off,\s+check_login\)": "light_off, check_login, nap)"}, "each action needs its row"),
    ({r"\(Action, on, off,": "(Action, off, on,"}, "each action needs its row"),
    ({r"identify\)": "identify, nap)"}, "each class needs its row"),
    ({r"identify\)": "identify, nap)", r'"identify"\}': '"identify"}, ClassSpec{WriteClass::nap}'},
     "not handled in switch"),
    ({'"GracefulShutdown"': '"GracefulShutdown|ForceOff"'}, "never become a forced one"),
], ids=["no row", "rows out of order", "no class row", "no words for a class", "graceful as forced"])
def test_a_wrong_table_of_actions_does_not_compile(tmp_path, edits, complaint):
    header = "common/actions/actions.hpp"
    text = (REPO / header).read_text()
    for pattern, replacement in edits.items():
        text, count = re.subn(pattern, replacement, text)
        assert count == 1, pattern
    (tmp_path / header).parent.mkdir(parents=True)
    (tmp_path / header).write_text(text)
    assert complaint in compile_errors(tmp_path, "")


def test_only_someone_elses_json_is_read_by_a_key_in_quotes():
    foreign = re.compile(r"""rh-read/(redfish/|capture/|doctor) | rh-act/answer  # a BMC's
        | rh-mcp/(call|consent|pages|read_tools|rpc|server|tool|wait_tool|write_tools)\.  # an MCP client's
        | rh-cli/import/json  # NetBox's and Ansible's
        | common/json/json\.hpp | common/json_output/  # an example; JSON Schema's own words""", re.VERBOSE)
    reading = {str(path.relative_to(REPO)) for top in ("common", "policy", "rh-*")
               for path in REPO.glob(f"{top}/**/*.[ch]pp") if re.search(r'\["[\w@.]+"\]', path.read_text())}
    assert len(reading) > 10 and [name for name in reading if not foreign.match(name)] == []


@pytest.mark.parametrize("program, unused", [
    ("rh-gate", {"json_repair", "json_output", "passwords", "pins", "readings", "client", "launch"}),
    ("rh-act", {"json_output", "groups", "selection", "calls", "server", "audit", "client", "launch"}),
])
def test_the_trusted_part_links_no_library_that_it_can_do_without(program, unused):
    assert all((REPO / "common" / name).is_dir() for name in unused)
    link = subprocess.check_output(["ninja", "-C", BIN.parent, "-t", "commands", "-s", f"bin/{program}"], text=True)
    libraries = set(re.findall(r"librh_(\w+)\.a", link))
    assert "plansig" in libraries and not libraries & unused


def test_the_manual_lists_what_the_trusted_part_loads():
    page = (REPO / "docs/security.md").read_text()
    rows = dict(re.findall(r"(?m)^\| `(rh-gate|rh-act)` \| [\d,]+ \| (.*) \|$", page))
    library = re.compile(r"lib(Poco\w+|ssl|crypto|seccomp|yaml-cpp|fmt|expat|pcre|z)(?:2-8)?\.so")
    loads = {name: set(library.findall(subprocess.check_output(["ldd", BIN / name], text=True))) for name in rows}
    assert {program: set(re.findall(r"`lib([\w-]+)`", row)) for program, row in rows.items()} == loads
    assert not loads["rh-gate"] & {"PocoUtil", "PocoXML", "expat"} and "PocoNetSSL" in loads["rh-act"]


def test_the_manual_states_the_size_of_the_trusted_part():
    counted = subprocess.check_output([REPO / "dev", "trusted"], text=True)
    page = (REPO / "docs/security.md").read_text()
    for program in ("rh-gate", "rh-act"):
        lines = int(re.search(rf"(?m)^{program}: (\d+) lines", counted)[1])
        stated = int(re.search(rf"(?m)^\| `{program}` \| ([\d,]+) \|", page)[1].replace(",", ""))
        assert abs(lines - stated) <= lines / 100, f"run ./dev trusted, and correct docs/security.md: {counted}"
