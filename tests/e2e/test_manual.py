"""The manual's commands, output, examples and links are true."""

import re

import pytest
from rig import BIN, REPO, Terminal
from rig.bmc import READER

PAGES = sorted([*REPO.glob("*.md"), *(REPO / "docs").glob("*.md")])
PROMPT = "rackhands-demo$ "


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", ["README.md", "docs/getting-started.md", "docs/reinstall.md"])
def test_the_commands_give_the_output_shown_on_the_demo_rack(page, tmp_path):
    steps = [step.splitlines() for block in blocks(REPO / page, "console") for step in re.split(r"(?m)^\$ ", block)[1:]]
    assert len(steps) >= 3
    env = {"PATH": "/usr/bin:/bin", "RACKHANDS_BIN": str(BIN), "TMPDIR": str(tmp_path), "NO_COLOR": "1", "TERM": "dumb"}
    shell = Terminal([REPO / "mockups" / "demo.sh", "--shell"], env, tmp_path, columns=200).expect(PROMPT)
    try:
        for command, *shown in steps:
            start = len(shell.output)
            shell.type(f"{command}; echo exit=$?")
            for name in re.findall(r"to confirm: (\S+)", "\n".join(shown)):
                shell.expect("to confirm: ").type(name)
            lines = [line.rstrip() for line in shell.expect(PROMPT).output[start:].splitlines()]
            assert [line for line in shown if line not in lines] == [], lines
            expected = 3 if any(line.startswith("REFUSED") for line in shown) else int(" health" in command)
            assert f"exit={expected}" in lines, lines
        shell.type("exit").wait()
    finally:
        shell.close()


def test_five_commands_lead_from_a_spreadsheet_to_a_fleets_health(rack, mock):
    page = REPO / "docs" / "getting-started.md"
    (script,) = [block for block in blocks(page, "sh") if "import csv" in block]
    rows = [f"db-0{index};127.0.0.1:{bmc.port};prod" for index, bmc in enumerate(mock.fleet(count=3))]
    rack.file("machines.csv", "\r\n".join(["\ufeffName;BMC;Tags", *rows]))
    rack.config.parent.rmdir()
    result = rack.run("-ec", script, program="/bin/bash", stdin=READER.password + "\n", env={"RACKHANDS_CONFIG": None})
    assert len(script.splitlines()) == 5 and (result.code, result.out.splitlines()[-1]) == (0, "3 OK"), result


def test_every_example_file_loads(rack):
    rack.write_config("targets:\n")
    loaded = set()
    for page in PAGES:
        for example in blocks(page, "yaml"):
            flag = "--policy" if re.search(r"(?m)^grants:", example) else "--config"
            result = rack.run(flag, rack.file("example.yaml", example), "targets")  # asks no BMC
            assert result.code == 0 and "no write is possible" not in result.err, (page, result.err)
            loaded.add(flag)
    assert len(loaded) == 2


def test_every_link_and_named_source_file_exists():
    sources = [
        str(path.relative_to(REPO))
        for top in ("common", "policy", "packaging", "tests/e2e", "tests/unit", "rh-*")
        for path in REPO.glob(f"{top}/**/*")
    ]
    for page in PAGES:
        for link in re.findall(r"\]\(([^):#]+)[#)]", page.read_text()):
            assert (page.parent / link).exists(), (page, link)
        for name in re.findall(r"`([\w/-]+\.cpp|test_\w+\.py)`", page.read_text()):
            assert any(f"/{source}".endswith(f"/{name}") for source in sources), (page, name)
