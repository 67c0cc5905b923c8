"""The steps of docs/bastion.md, run from its own code blocks."""

import json
import re
import shutil

import pytest
from rig import CONTROL, READER, REPO, wait_until

RESTART = "rackhands --allow power power lab-01 restart --yes lab-01"


def manual(heading, page="bastion"):
    """The code blocks of one section."""
    section = (REPO / "docs" / f"{page}.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)


def at_mock(targets, bmc):
    return re.sub(r"https://[\d.]+", f"https://localhost:{bmc.port}", targets)


@pytest.fixture
def bmc(machine, mock):
    bmc = mock()
    shutil.copy(*(REPO / "dist").glob("*.deb"), machine.path("/tmp"))
    machine.run(*manual("Install"))
    machine.run("systemctl is-active rackhands")
    assert machine.run("rackhands targets --json").strip() == "[]"
    machine.run(*manual("Add users"))
    for command, account in zip(manual("Store the passwords"), (READER, CONTROL), strict=True):
        machine.run(command, stdin=account.password + "\n")
    (targets,) = manual("List the machines")
    machine.path("/root/rackhands").mkdir()
    machine.path("/root/rackhands/targets.yaml").write_text(at_mock(targets, bmc))
    machine.path("/root/rackhands/policy.yaml").write_text(*manual("Grant"))
    machine.run(*manual("Apply a change"))
    machine.run(*manual("Pin the certificates"))
    return bmc


def phases(machine):
    log = machine.run("cat /var/log/rackhands/audit.jsonl", user="oncall")
    return [json.loads(line)["phase"] for line in log.splitlines()]


def ask(machine):
    asking = machine.start(*manual("Use it"), user="agent")
    wait_until(lambda: phases(machine)[-1] == "requested", "the request")
    return asking, re.search(r"\b[0-9a-f]{12}\b", machine.run("rackhands pending", user="oncall"))[0]


def ask_and_approve(machine):
    asking, plan_id = ask(machine)
    assert machine.terminal(f"rackhands approve {plan_id}", "oncall").expect("(lab-01)").type("lab-01").wait() == 0
    return asking
