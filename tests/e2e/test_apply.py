"""`apply`, with a private /etc and a stand-in for systemctl. tests/bastion/ runs it under the real one."""

import json
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from rig import Result, wait_until
from rig.bastion import OPERATOR, User, grant, receive_frame, send_frame
from rig.cluster import budget, restart
from rig.paths import PATIENCE

FILES = ("targets.yaml", "policy.yaml")


class Host:
    def __init__(self, bastion, db):
        self.bastion, self.db = bastion, db
        self.installed = bastion.private_etc().path / "rackhands"
        self.installed.mkdir(mode=0o755)
        self.new, self.restarts = bastion.folder("new", 0, 0o755), bastion.file("restarts", "")
        self.systemctl("exit 0")
        bastion.start()
        for name in FILES:
            (self.installed / name).write_text((bastion.root / name).read_text())
        (self.installed / "plan.key").write_text("key")
        (self.installed / "plan.key").chmod(0o600)
        self.before = self.texts()

    def systemctl(self, ending):
        self.bastion.file("systemctl", f'#!/bin/sh\necho "$*" >> {self.restarts}\n{ending}\n').chmod(0o755)

    def texts(self):
        return {path.name: path.read_text() for path in self.installed.glob("[!.]*")}

    def unchanged(self):
        return self.texts() == self.before and self.restarts.read_text() == ""

    def apply(self, *flags, user=User(0), **policy_keys):
        (self.new / "targets.yaml").write_text(json.dumps({"targets": self.bastion.targets}))
        (self.new / "policy.yaml").write_text(json.dumps({"version": 1, "grants": self.bastion.grants, **policy_keys}))
        done = subprocess.run(self.bastion.command(user, "apply", self.new, *flags), capture_output=True, text=True,
                              env={"PATH": f"{self.bastion.root}:/usr/bin:/bin"}, timeout=PATIENCE)
        return Result(done.returncode, done.stdout, done.stderr)


@pytest.fixture
def host(bastion, cluster):
    return Host(bastion, cluster(start=False))


def test_it_shows_the_diff_and_the_lost_plans_installs_and_restarts(host, bastion):
    plan = bastion.plan(OPERATOR, restart("db-0"))
    bastion.grants.append(grant("guest", who=["user:61999"], targets=["web"]))
    (host.new / "known_bmcs").write_text(f"127.0.0.1:1 sha256:{'ab' * 32}\n")
    (host.installed / "policy.yaml").chmod(0o640)
    dry = host.apply("--dry-run")
    assert dry.code == 0 and "permitted by grant 'guest'" in dry.out and plan["id"] in dry.out and host.unchanged()
    done = host.apply("--json", budgets=[budget()])
    assert (done.code, done.json["applied"], done.json["wider"][0]["who"]) == (0, True, ["user:61999"])
    assert done.json["narrower"] and plan["id"] in done.json["lost_plans"][0]
    assert host.texts() == host.before | {path.name: path.read_text() for path in host.new.iterdir()}
    assert [(host.installed / name).stat().st_mode & 0o777 for name in (*FILES, "known_bmcs")] == [0o644, 0o640, 0o644]
    assert host.restarts.read_text() == "restart rackhands\n"


UNKNOWN = ["group:rh-test-no-such-group"]


@pytest.mark.parametrize("keys, cause", [
    ({"budgets": [budget(settle=None)]}, "new/policy.yaml:1"),
    ({"budgets": [budget(targets=["tag:bd"])]}, "tag:bd"),
    ({"budgets": [budget(who=UNKNOWN)]}, "does not exist here"),
    ({"deny": [{"name": "d", "who": UNKNOWN, "actions": ["power"], "targets": ["all"]}]}, "does not exist here"),
    ({"grants": [grant(who=UNKNOWN, require_reason=True)]}, "does not exist here"),
    ({"grants": [grant(approvers=UNKNOWN)]}, "does not exist here"),
    ({"tests": [{"who": ["user:0"], "actions": ["power"], "targets": ["web"], "expect": "refused"}]}, "test fails"),
    ({"tests": [{"who": UNKNOWN, "actions": ["power"], "targets": ["web"], "expect": "refused"}]}, "its spelling"),
])
def test_an_error_or_an_unknown_name_in_a_restriction_changes_nothing(host, keys, cause):
    result = host.apply(**keys)
    assert result.code == 2 and cause in result.out and host.unchanged()


def test_so_does_a_missing_password_a_bad_pin_and_a_user_who_is_not_root(host, bastion):
    assert "only root" in host.apply(user=OPERATOR).err
    (host.new / "known_bmcs").write_text("nonsense\n")
    assert "new/known_bmcs:1" in host.apply().out
    (host.new / "known_bmcs").unlink()
    bastion.targets[0]["password_file"] = "read/none"
    assert "/etc/rackhands/read/none" in host.apply().out and host.unchanged()


def test_an_unknown_name_in_a_plain_grant_and_broken_installed_files_do_not_stop_it(host):
    (host.installed / "policy.yaml").write_text("not: [yaml")
    result = host.apply(grants=[grant(who=UNKNOWN)])
    assert result.code == 0 and "does not exist here" in result.out and "counts as wider" in result.out


def test_a_failed_restart_puts_the_old_files_back(host):
    host.systemctl(f"! grep -q quorum {host.installed}/policy.yaml")
    (host.new / "known_bmcs").write_text("")
    result = host.apply(budgets=[budget()])
    assert result.code == 2 and "old files were put back, and the daemons run with them" in result.err
    assert host.texts() == host.before and host.restarts.read_text().count("restart") == 2


def test_a_dropped_login_does_not_keep_it_from_doing_so(host):
    host.systemctl(f"kill -HUP $PPID; ! grep -q quorum {host.installed}/policy.yaml")
    assert host.apply(budgets=[budget()]).code != 0
    assert host.texts() == host.before and host.restarts.read_text().count("restart") == 2


def test_dropping_a_deny_for_a_user_who_is_gone_frees_all_whom_it_bound(host, bastion):
    bastion.grants = [grant(who=["user:0", "user:61999"])]
    (host.installed / "policy.yaml").write_text(json.dumps({"version": 1, "grants": bastion.grants, "deny": [
        {"name": "d", "who": ["user:rh-test-gone"], "actions": ["power"], "targets": ["web"]}]}))
    wider = host.apply("--json", "--dry-run").json["wider"]
    # Nobody can tell which uid the name had, so it may have been root's.
    assert [(freed["who"], freed["also"], freed["targets"]) for freed in wider] == [
        (["user:0"], ["user:rh-test-gone"], ["web"]), (["user:61999"], [], ["web"])]


def test_it_lets_a_plan_in_flight_end_and_a_second_apply_is_turned_away(host):
    bmc = host.db.bmcs[0]
    bmc.rule(method="write", hold="before", times=1)
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(host.db.write, "boot", "db-0", "--override", "pxe", "--then", "force-restart")
        bmc.wait_held()
        applying = pool.submit(host.apply, budgets=[budget()])
        wait_until((host.installed / ".apply.lock").exists, "the first apply")
        wait_until(lambda: "another `rackhands apply`" in host.apply(budgets=[budget(settle=None)]).err, "its lock")
        assert host.unchanged()
        bmc.release()
        assert (writing.result().code, applying.result().code, len(bmc.writes())) == (0, 0, 2)
        assert writing.result().json["plan_id"] in applying.result().err


def test_it_warns_when_the_folder_has_another_pin(host):
    for folder, digits in ((host.installed, "ab"), (host.new, "cd")):
        (folder / "known_bmcs").write_text(f"127.0.0.1:{host.db.bmcs[1].port} sha256:{digits * 32}\n")
    assert "replaces or drops the pin of db-1" in host.apply("--dry-run").out


def test_a_read_that_a_restart_cuts_short_is_finished_by_the_next_reader(rack, tmp_path_factory):
    """The socket outlives the daemon, as under systemd. The second reader has other targets."""
    folder = tmp_path_factory.mktemp("run")

    def answer(listener, names, count, ending):
        with listener.accept()[0] as connection:
            receive_frame(connection)
            send_frame(connection, {"event": {"names": names}})
            for index, name in enumerate(names[:count]):
                send_frame(connection, {"event": {"index": index, "entry": {
                    "via": "redfish", "data": {"power_state": f"{name} of {len(names)}"}}}})
            send_frame(connection, ending)

    def serve(listener):
        answer(listener, ["a", "b", "c"], 1, {"error": {"kind": "cancelled", "message": "interrupted"}})
        answer(listener, ["new", "c", "b", "a"], 4, {"answer": {}})
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(folder / "read.sock"))
        listener.listen()
        threading.Thread(target=serve, args=[listener], daemon=True).start()
        result = rack.run("--socket-dir", folder, "--json", "power")
    assert result.code == 0, result
    assert [(entry["target"], entry["data"]["power_state"]) for entry in result.json] == [
        ("a", "a of 3"), ("b", "b of 4"), ("c", "c of 4")]
