"""The daily jobs of docs/bastion.md, and `apply` under a real systemd."""

import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

from rig import CONTROL, wait_until
from steps import RESTART, ask, ask_and_approve, at_mock, manual, phases


def test_a_machine_is_added_a_password_rotated_and_all_writes_stopped(machine, bmc, mock):
    second = mock()
    password, entry, steps = manual("Add a machine")
    machine.run(password, stdin=CONTROL.password + "\n")
    with machine.path("/root/rackhands/targets.yaml").open("a") as targets:
        targets.write(at_mock(entry, second))
    assert re.search(r"wider +group:rackhands-agents +power.restart +lab-02", machine.run(steps))
    assert "OK" in machine.run("rackhands health lab-02", user="agent") and not second.writes()

    bmc.set(control_password="rotated-password")
    machine.run(*manual("Rotate a password"), stdin="rotated-password\n")
    assert (ask_and_approve(machine).wait(), len(bmc.writes()), bmc.stats()["bad_logins"]) == (0, 1, 0)

    thaw = re.search(r"rackhands thaw \w+", machine.run(*manual("Stop all writes now")))[0]
    machine.run(*manual("Apply a change"))
    assert [machine.attempt(RESTART, user=user).code for user in ("agent", "root")] == [3, 3]
    assert machine.attempt(thaw, user="agent").code == 3 and len(bmc.writes()) == 1
    machine.run("rackhands health", user="agent")
    machine.run(f"{thaw} && {RESTART}")
    assert len(bmc.writes()) == 2


def test_a_person_who_is_removed_cannot_approve_from_a_login_that_is_still_open(machine, bmc):
    asking, plan_id = ask(machine)
    script = f"echo in; read -r go; rackhands approve {plan_id} --yes lab-01"
    with subprocess.Popen(machine.command(script, "oncall"), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as login:
        login.stdout.readline()
        assert "none of these targets" in machine.run(*manual("Remove a person"))
        login.communicate(b"go\n")
    assert login.returncode == 3 and asking.poll() is None and not bmc.writes()
    assert plan_id in machine.run(*manual("Apply a change")) and asking.wait() == 3


def test_apply_lets_a_write_end_and_no_read_fails_meanwhile(machine, bmc):
    bmc.rule(method="write", hold="before")
    writing = ask_and_approve(machine)
    bmc.wait_held()
    applying = machine.start(*manual("Apply a change"))
    bmc.set(latency_ms=200)

    def keep_reading():
        verdicts = []
        while applying.poll() is None:
            verdicts.append(json.loads(machine.run("rackhands --json health", user="agent"))[0]["data"]["overall"])
        return verdicts
    with ThreadPoolExecutor() as pool:
        readers = [pool.submit(keep_reading) for _ in range(3)]
        before = bmc.stats()["requests"]
        wait_until(lambda: bmc.stats()["requests"] > before + 10, "reads in flight")
        assert phases(machine)[-1] == "dispatched"
        bmc.release()
        assert (writing.wait(), applying.wait()) == (0, 0)
        assert {verdict for reader in readers for verdict in reader.result()} == {"OK"}
    assert phases(machine)[-2:] == ["executed", "started"]


def test_a_password_that_its_daemon_cannot_read_is_named_with_its_fix(machine, bmc):
    apply = "rackhands apply /root/rackhands 2>&1"
    machine.run("chown root /etc/rackhands/control/lab-01 && chown root /etc/rackhands/read/default")
    fixes = re.findall(r"cannot read \S+; run: (.*)", machine.run(apply))
    assert fixes == ["chown rackhands-read /etc/rackhands/read/default",
                     "chown rackhands-act /etc/rackhands/control/lab-01"]
    machine.run(" && ".join(fixes))
    assert "cannot read" not in machine.run(apply)
    assert (ask_and_approve(machine).wait(), len(bmc.writes())) == (0, 1)


def test_files_with_which_a_daemon_does_not_start_are_taken_back(machine, bmc):
    installed = machine.run("cat /etc/rackhands/targets.yaml")
    # Root's home is there for the check, and hidden from the gate.
    machine.run("echo 'audit_log: /root/audit.jsonl' >>/root/rackhands/targets.yaml")
    result = machine.attempt(*manual("Apply a change"))
    assert result.code == 2 and "the daemons run with them" in result.err, result
    assert machine.run("cat /etc/rackhands/targets.yaml") == installed
    assert (ask_and_approve(machine).wait(), len(bmc.writes())) == (0, 1)


def test_the_notifier_is_off_at_first_and_then_posts_each_request_and_reaches_nothing_else(machine, bmc, chat):
    assert machine.attempt("systemctl is-enabled rackhands-notify").out.strip() == "disabled"
    store_url, enable = manual("Notices", page="approvals")
    machine.run(store_url, stdin=chat.url + "\n")
    machine.run(enable)
    wait_until(machine.path("/var/lib/rackhands-notify/cursor").exists, "the notifier")
    machine.run("systemctl stop rackhands-notify")
    asking, plan_id = ask(machine)
    machine.run("logrotate --force /etc/logrotate.d/rackhands && systemctl start rackhands-notify")
    assert f"rackhands approve {plan_id}" in wait_until(lambda: chat.posts, "the notice")[0]["text"]
    for command in ("rackhands health", "rackhands pending", "cat /etc/rackhands/read/default",
                    "ls /var/lib/rackhands"):
        assert machine.attempt(command, user="rackhands-notify").code != 0, command
    machine.run(f"rackhands deny {plan_id}", user="oncall")
    assert (asking.wait(), len(chat.posts), bmc.writes()) == (3, 1, [])
