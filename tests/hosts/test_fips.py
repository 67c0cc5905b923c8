"""rackhands with OpenSSL limited to its FIPS provider. Debian 12 has none, so `./dev test` runs this on Debian 13."""

import subprocess
from pathlib import Path

import pytest
from rig.fixtures import mock, rack  # noqa: F401

CONFIGURATION = """\
config_diagnostics = 1
openssl_conf = main
.include {module_settings}
[main]
providers = providers
alg_section = algorithms
[providers]
fips = fips_sect
base = base
[base]
activate = 1
[algorithms]
default_properties = fips=yes
"""


@pytest.fixture(autouse=True)
def only_fips(rack):  # noqa: F811
    (module,) = Path("/usr/lib").glob("*/ossl-modules/fips.so")
    settings = rack.home / "fipsmodule.cnf"
    subprocess.run(["openssl", "fipsinstall", "-pedantic", "-quiet", "-module", module, "-out", settings], check=True)
    rack.env["OPENSSL_CONF"] = str(rack.file("openssl.cnf", CONFIGURATION.format(module_settings=settings)))
    assert rack.run("genpkey", "-algorithm", "X25519", program="/usr/bin/openssl").code != 0


@pytest.mark.parametrize("via", ["redfish", "ipmi"])
def test_a_machine_is_read_and_powered_off(mock, rack, via):  # noqa: F811
    bmc = mock("dell-r750", ipmi={})
    rack.add("db-01", bmc, ipmi=bmc.ipmi, allow=["power"])
    assert rack.run("--json", "--via", via, "health").data["overall"] == "OK"
    result = rack.run("--allow", "power", "--via", via, "power", "db-01", "force-off", "--yes", "db-01", "--wait")
    assert (result.code, bmc.power, rack.phases()) == (0, "Off", ["planned", "dispatched", "executed"]), result
    assert rack.run("audit", "verify").code == 0
