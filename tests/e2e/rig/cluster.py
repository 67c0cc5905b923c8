"""A bastion with a group of machines, for the tests of budgets and freezes."""

import pytest

from .bastion import AGENTS, OPERATOR, SRE, grant

EVERYONE = (f"group:{SRE}", f"group:{AGENTS}")
IMAGES = "https://images.example.net/"


def budget(**keys):
    return {"name": "quorum", "targets": ["tag:db"], "max_down": 1, "settle": "10m", **keys}


def restart(name):
    return {"target": name, "action": "force-restart"}


class Cluster:
    """db-0, db-1 and so on have the tag db. The last BMC is web, which has none."""

    def __init__(self, bastion, bmcs):
        self.bastion, self.bmcs = bastion, bmcs
        for index in range(len(bmcs) - 1):
            bastion.add(f"db-{index}", bmcs[index], tags=["db"])
        bastion.add("web", bmcs[-1])
        classes = ["power", "boot", "bmc-reset", "firmware", "virtual-media", "identify"]
        bastion.grants = [grant(who=[*EVERYONE, "user:0"], may=classes, images=[IMAGES])]

    def sent(self):
        """How many writes each BMC has seen."""
        return [len(bmc.writes()) for bmc in self.bmcs]

    def write(self, command, name, *words, user=OPERATOR):
        return self.bastion.run(user, "--allow", "all", "--json", command, name, *words, "--yes", name)

    def restart(self, name, *flags, user=OPERATOR):
        return self.write("power", name, "force-restart", *flags, user=user)


def kind_of(result):
    return result.code, result.json.get("error_kind")


@pytest.fixture
def cluster(bastion, mock):
    def make(count=3, tree="dell-r750", start=True, **policy_keys):
        made = Cluster(bastion, mock.fleet([tree], count + 1, boot_ms=100))
        bastion.policy_keys = policy_keys
        if start:
            bastion.start()
        return made
    return make
