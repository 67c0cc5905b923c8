"""Users who come from a real sssd, or from systemd's userdb, as the confined gate sees them."""

import json

import pytest
from rig import wait_until
from steps import ask

UIDS = {"ann": 20001, "robot": 20002}
DBA = 20100
POLICY = """version: 1
membership: current
grants:
  - {name: root, who: [user:root], may: [power], targets: [all]}
  - {name: dbas, who: [group:dba], may: [power.on], targets: [all]}
  - name: agents
    who: [group:rackhands-agents]
    may: [power]
    targets: [all]
    approvers: [group:dba, group:sre, user:root]
"""


class Sssd:
    """Its proxy provider serves the files of libnss-extrausers, which nsswitch.conf itself does not name."""

    def __init__(self, machine, memory_cache):
        self.machine = machine
        settings = machine.path("/etc/sssd/sssd.conf")
        settings.write_text(f"[sssd]\nservices = nss\ndomains = test\n[nss]\nmemcache_timeout = {memory_cache}\n"
                            "[domain/test]\nid_provider = proxy\nproxy_lib_name = extrausers\nauth_provider = none\n")
        settings.chmod(0o600)
        machine.run("sed -i -E '/^(passwd|group):/s/$/ sss/' /etc/nsswitch.conf")

    def publish(self, groups):
        self.stop()
        self.machine.path("/var/lib/extrausers/passwd").write_text(
            "".join(f"{name}:x:{uid}:{uid}::/:/bin/sh\n" for name, uid in UIDS.items()))
        self.machine.path("/var/lib/extrausers/group").write_text(
            "".join(f"{name}:x:{gid}:{','.join(members)}\n" for name, (gid, *members) in groups.items()))
        self.machine.run("rm -f /var/lib/sss/db/*; systemctl reset-failed; systemctl start sssd")
        self.machine.run(f"getent -s sss group {' '.join(groups)}")  # extrausers cannot be searched by member

    def stop(self):
        self.machine.run("systemctl stop sssd-nss.socket sssd")


class Userdb:
    """Only root can read the records, so the gate must ask systemd-userdbd."""

    def __init__(self, machine):
        self.machine = machine
        machine.run("systemctl start systemd-userdbd")

    def publish(self, groups):
        self.machine.run("rm -rf /etc/userdb; mkdir -m 700 /etc/userdb")
        records = {(name, uid, "user"): {"userName": name, "uid": uid, "gid": uid} for name, uid in UIDS.items()}
        records["dba", DBA, "group"] = {"groupName": "dba", "gid": DBA}
        for (name, number, kind), record in records.items():
            self.machine.path(f"/etc/userdb/{name}.{kind}").write_text(json.dumps(record))
            self.machine.path(f"/etc/userdb/{number}.{kind}").symlink_to(f"{name}.{kind}")
        for group, (_, *members) in groups.items():
            for member in members:
                self.machine.path(f"/etc/userdb/{member}:{group}.membership").write_text("{}")


SOURCES = {"sssd": lambda machine: Sssd(machine, 0), "sssd with its memory cache": lambda machine: Sssd(machine, 300),
           "userdb": Userdb}


def groups(machine, dbas):
    agents = int(machine.run("getent group rackhands-agents | cut -d: -f3"))
    return {"dba": (DBA, *dbas), "rackhands-agents": (agents, "robot")}


def start(machine, source):
    directory = SOURCES[source](machine)
    directory.publish(groups(machine, UIDS))
    machine.path("/etc/rackhands/policy.yaml").write_text(POLICY)
    machine.run("rackhands config check && systemctl restart rackhands")
    return directory


def in_open_login(machine, user, words):
    """A process with the group dba and without the agents' group, whatever the directory says by now."""
    sockets = machine.run("grep ^rackhands: /etc/group | cut -d: -f3").strip()
    uid = UIDS[user]
    return machine.attempt(f"setpriv --reuid {uid} --regid {uid} --groups {sockets},{DBA} rackhands {words}")


def power_on(machine, user):
    return in_open_login(machine, user, "--allow power power lab-01 on --dry-run")


def last_record(machine):
    return json.loads(machine.run("tail -n 1 /var/log/rackhands/audit.jsonl"))


@pytest.mark.parametrize("source", SOURCES)
def test_the_directory_names_callers_bars_agents_and_ends_a_membership(machine, bmc, source):
    directory = start(machine, source)
    asking, plan_id = ask(machine)
    refused = in_open_login(machine, "robot", f"approve {plan_id} --yes lab-01")
    assert refused.code == 3 and "a member of rackhands-agents" in refused.err
    assert (last_record(machine)["user"], bmc.writes()) == ("robot", [])
    assert in_open_login(machine, "ann", f"approve {plan_id} --yes lab-01").code == 0
    assert (asking.wait(), len(bmc.writes())) == (0, 1)

    assert (power_on(machine, "ann").code, last_record(machine)["user"]) == (0, "ann")
    directory.publish(groups(machine, ["robot"]))
    removed = power_on(machine, "ann")
    assert removed.code == 3 and "does not list this user" in removed.err


@pytest.mark.parametrize("order", ["files systemd sss", "files sss [UNAVAIL=return] systemd"])
def test_while_sssd_is_down_only_root_writes_and_approves(machine, bmc, order):
    directory = start(machine, "sssd")
    machine.run(f"sed -i -E 's/^(passwd|group):.*/\\1: {order}/' /etc/nsswitch.conf && systemctl restart rackhands")
    asking, plan_id = ask(machine)
    directory.stop()
    for user in UIDS:
        for refused in (in_open_login(machine, user, f"approve {plan_id} --yes lab-01"), power_on(machine, user)):
            assert refused.code == 3 and "cannot be looked up" in refused.err
    assert in_open_login(machine, "ann", "health").code == 0
    assert bmc.writes() == []
    machine.run(f"rackhands approve {plan_id} --yes lab-01")
    assert (asking.wait(), bmc.writes()) == (3, [])  # the agent's own grant needs the directory too
    machine.run("rackhands --allow power power lab-01 force-off --yes lab-01")
    assert len(bmc.writes()) == 1

    directory.publish(groups(machine, UIDS))
    wait_until(lambda: power_on(machine, "ann").code == 0, "the gate to reach sssd again")
