"""The package, the units and `cmake --install`. tests/bastion/ runs them under a real systemd."""

import subprocess

import pytest
from rig import BIN, REPO


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def reads_and_powers_off(rack, bmc, program):
    rack.add("db-01", bmc, allow="power")
    assert rack.run("health", program=program).code == 0
    assert rack.run("--allow", "power", "power", "db-01", "force-off", "--yes", "db-01", program=program).code == 0
    assert bmc.power == "Off"


def test_the_package_holds_what_a_bastion_needs_and_grants_only_root(rack, mock, tmp_path):
    dist, root = tmp_path / "dist", tmp_path / "root"
    output(REPO / "packaging" / "package.sh", BIN.parent, dist)
    assert output("sha256sum", "--check", "checksums.txt", cwd=dist).count(": OK") == 2
    (package,) = dist.glob("*.deb")
    output("dpkg-deb", "--raw-extract", package, root)
    for path in ["etc/logrotate.d/rackhands", "usr/lib/sysusers.d/rackhands.conf", "usr/lib/tmpfiles.d/rackhands.conf",
                 "usr/lib/systemd/system/rh-act.socket", "usr/share/man/man1/rackhands.1.gz",
                 "usr/share/man/man5/rackhands-policy.5.gz", "usr/share/man/man8/rh-gate.8.gz"]:
        assert (root / path).is_file(), path
    assert "/etc/rackhands/policy.yaml" in (root / "DEBIAN" / "conffiles").read_text()
    assert not list(root.rglob("*.key"))
    etc = root / "etc" / "rackhands"
    assert rack.run("--config", etc / "targets.yaml", "targets", "--json").json == []
    bmc = mock()
    reads_and_powers_off(rack, bmc, root / "usr" / "bin" / "rackhands")
    packaged = ("--policy", etc / "policy.yaml")
    assert [(row["who"], row["may"]) for row in rack.run(*packaged, "policy", "matrix", "--json").json] == [
        ("user:root", ["power"])]
    assert rack.run(*packaged, "--config", etc / "targets.yaml", "policy", "check").code == 0


def test_installed_to_any_prefix_the_programs_find_each_other_and_the_units_are_valid(rack, mock, tmp_path):
    prefix = tmp_path / "some prefix"
    output("cmake", "--install", BIN.parent, "--prefix", prefix)
    reads_and_powers_off(rack, mock(), prefix / "bin" / "rackhands")
    units = sorted((prefix / "lib" / "systemd" / "system").iterdir())
    output("systemd-analyze", "verify", "--recursive-errors=no", "--man=no", *units)


@pytest.mark.parametrize("daemon", ["read", "gate", "act"])
def test_each_unit_scores_at_most_one_and_a_half(daemon):
    unit = REPO / "packaging" / f"rh-{daemon}.service"
    output("systemd-analyze", "security", "--offline=true", "--threshold=15", unit)
    lines = unit.read_text().splitlines()
    assert "CapabilityBoundingSet=" in lines and ("PrivateNetwork=yes" in lines) == (daemon == "gate")
