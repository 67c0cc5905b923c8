"""The package under a real systemd, set up by the very commands and files of docs/bastion.md."""

import subprocess

import pytest
from rig import REPO, wait_until
from steps import RESTART, ask, ask_and_approve, manual, phases


def test_an_agent_asks_an_operator_approves_and_credentials_are_rotated(machine, bmc):
    assert "OK" in machine.run("rackhands health", user="agent")
    assert machine.attempt(RESTART, user="oncall").code == 3
    assert (ask_and_approve(machine).wait(), len(bmc.writes())) == (0, 1)

    bmc.set(control_password="rotated-password")
    machine.run(manual("Store the passwords")[1], stdin="rotated-password\n")
    bmc.new_certificate()
    machine.run(*manual("Apply a change"))
    assert "has changed" in machine.attempt("rackhands health --json", user="agent").out
    assert machine.terminal(*manual("Replace a certificate")).expect("(lab-01)").type("lab-01").wait() == 0
    machine.run(*manual("Apply a change"))
    machine.run("rackhands doctor lab-01 --control", user="agent")
    assert (ask_and_approve(machine).wait(), len(bmc.writes()), bmc.stats()["bad_logins"]) == (0, 2, 0)

    for _ in range(2):
        machine.run("logrotate --force /etc/logrotate.d/rackhands && systemctl restart rackhands")
    machine.run("test -f /var/log/rackhands/audit.jsonl.2.gz")
    machine.run("rackhands audit verify", user="oncall")
    machine.run(*manual("The chain", "audit"))


def test_a_restart_finishes_the_write_in_flight_and_records_what_it_drops(machine, bmc):
    bmc.rule(method="write", hold="before")
    writing = ask_and_approve(machine)
    bmc.wait_held()
    waiting, _ = ask(machine)
    socket = machine.path("/run/rackhands/gate.sock").stat()
    restarting = machine.start("systemctl restart rackhands")
    wait_until(lambda: "deactivating" in machine.attempt("systemctl is-active rh-gate").out, "the stop")
    bmc.release()
    assert (writing.wait(), restarting.wait(), waiting.wait(), len(bmc.writes())) == (0, 0, 3, 1)
    assert phases(machine)[-4:] == ["executed", "refused", "started", "token-rejected"]

    assert machine.path("/run/rackhands/gate.sock").stat() == socket
    machine.run("systemctl stop rackhands")
    wait_until(lambda: not list(machine.path("/run/rackhands").iterdir()), "the sockets to close")


def test_a_call_that_waits_at_a_socket_does_not_undo_a_stop(machine, bmc):
    bmc.rule(method="write", hold="before")
    writing = ask_and_approve(machine)
    bmc.wait_held()
    stopping = machine.start("systemctl stop rackhands")
    wait_until(lambda: "deactivating" in machine.attempt("systemctl is-active rh-gate").out, "the stop")
    late = machine.start(RESTART)
    wait_until(lambda: machine.path("/proc/1/net/unix").read_text().count("gate.sock") >= 3, "the late call")
    bmc.release()
    assert (writing.wait(), stopping.wait(), late.wait(), len(bmc.writes())) == (0, 0, 2, 1)
    wait_until(lambda: not list(machine.path("/run/rackhands").iterdir()), "the sockets to close")
    assert machine.attempt("systemctl is-active rh-read rh-gate rh-act").out.split() == ["inactive"] * 3


@pytest.mark.parametrize("secret", ["/etc/rackhands/control/lab-01", "/etc/rackhands/plan.key"])
def test_a_secret_that_others_can_read_stops_the_start(machine, bmc, secret):
    machine.run(f"chmod 644 {secret}")
    assert machine.attempt("rackhands config check").code != 0
    assert machine.attempt("systemctl restart rackhands").code != 0
    assert f"chmod 600 {secret}" in machine.run("journalctl -u rh-act")


def test_a_run_of_failed_restarts_does_not_block_the_one_after_the_repair(machine, bmc):
    machine.run("chmod 644 /etc/rackhands/control/lab-01; for try in $(seq 8); do ! systemctl restart rackhands; done")
    machine.run("chmod 600 /etc/rackhands/control/lab-01 && systemctl restart rackhands")
    assert (ask_and_approve(machine).wait(), len(bmc.writes())) == (0, 1)


def test_a_subordinate_uid_is_no_second_person(machine, bmc):
    borrowed = machine.run("grep ^oncall: /etc/subuid | cut -d: -f2").strip()
    _, plan_id = ask(machine)
    refused = machine.attempt(
        f"setpriv --reuid {borrowed} --groups rackhands,sre rackhands approve {plan_id} --yes lab-01"
    )
    assert refused.code == 3 and "subordinate" in refused.err + refused.out


def test_no_other_user_reaches_a_secret(machine, bmc):
    actor = int(machine.run("systemctl show --property MainPID --value rh-act"))
    connect = "perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new(Peer => q(/run/rackhands/%s.sock)) or exit 1'"
    passwords = [
        "cat /etc/rackhands/control/lab-01",
        f"cat /proc/{actor}/environ",
        f": < /proc/{actor}/mem",
        f"ls /proc/{actor}/root/",
        f"timeout --preserve-status 1 strace -p {actor} 2>&1 | grep attached",
    ]
    authority = [
        "cat /etc/rackhands/plan.key",
        "cat /run/credentials/rh-gate.service/plan.key",
        "cat /run/credentials/rh-act.service/plan.key",
        connect % "act",
        ": >> /var/log/rackhands/audit.jsonl",
    ]
    anything = [connect % "read", connect % "gate", "cat /var/log/rackhands/audit.jsonl", "rackhands health"]
    for script in passwords + authority + anything:
        machine.run(script)  # each works for root, so each failure below is for lack of privilege
    machine.run("useradd outsider")
    for user, scripts in {
        "agent": passwords + authority,
        "rackhands-read": passwords + authority + anything[:2],
        "rackhands-gate": passwords,
        "outsider": passwords + authority + anything,
    }.items():
        assert [script for script in scripts if machine.attempt(script, user=user).code == 0] == [], user


def test_an_upgrade_and_a_removal_keep_what_users_stored(machine, bmc):
    assert ask_and_approve(machine).wait() == 0
    stored = "find /etc/rackhands -type f | sort | xargs sha256sum; grep executed /var/log/rackhands/audit.jsonl"
    before = machine.run(stored)
    machine.run("dpkg -i rackhands_*.deb && rackhands health")
    assert machine.run(stored) == before
    machine.run("dpkg -r rackhands && ! test -e /run/rackhands && ! systemctl is-active rh-read rh-gate rh-act")
    assert machine.run(stored) == before
    machine.run("dpkg -i rackhands_*.deb && rackhands health && rackhands audit verify")


def test_a_clone_builds_installs_and_powers_a_mock_off(rack, mock, tmp_path):
    clone, prefix = tmp_path / "clone", tmp_path / "prefix"
    for command in (
        ["git", "clone", "-q", REPO.as_uri(), clone],
        [clone / "dev", "build"],
        ["cmake", "--install", clone / "build", "--prefix", prefix],
        ["rm", "-rf", clone],
    ):
        subprocess.run(command, check=True)
    bmc, program = rack.add("db-01", mock(), allow="power"), prefix / "bin" / "rackhands"
    assert rack.run("health", program=program).code == 0
    assert rack.run("--allow", "power", "power", "db-01", "force-off", "--yes", "db-01", program=program).code == 0
    assert bmc.power == "Off"
