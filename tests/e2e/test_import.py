"""`import` makes targets of an inventory, and of nothing else in it."""

import csv
import io
import json
import random
import subprocess

import pytest
import yaml

CLEAN = 'name,redfish,tags\ndb-01,127.0.0.11,"prod,db"\nno,127.0.0.12,lab\n'
TWO = [{"name": "db-01", "redfish": "127.0.0.11", "tags": ["db", "prod"]},
       {"name": "no", "redfish": "127.0.0.12", "tags": ["lab"]}]


def run(rack, kind, content, *flags):
    content = content if isinstance(content, (str, bytes)) else json.dumps(content)
    result = rack.run("import", kind, rack.file("inventory", content), *flags)
    assert "hunter2" not in result.out + result.err
    return result


def targets(result, code=0):
    assert result.code == code, result.err
    return yaml.safe_load(result.out)["targets"]


@pytest.mark.parametrize("sheet", [
    CLEAN, CLEAN.rstrip(), CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", "\r"), "\ufeff" + CLEAN,
    "sep=,\n" + CLEAN,
    'Rack 7, row "B\u00b4";;\n\n;;\n NAME ;Address;BMC;Tags;Password\n'
    'db-01\u00a0;x;127.0.0.11/24;Prod, db;hunter2\n;;;;\n'
    " NAME ;Address;BMC;Tags;Password\nno;y;127.0.0.12 ;lab;hunter2\n",
    "\ufeffname\tnote\taddress\ttags\r\ndb-01\t\t127.0.0.11\tprod;db\r\n"
    "no\ta, b\t127.0.0.12\tlab\r\n".encode("utf-16-le"),
    'name,bmc,ipmi,tags,owner\ndb-01,127.0.0.11,n/a,"prod\ndb",caf\xe9\n'
    'no,127.0.0.12,-,lab,19" rack\n'.encode("latin-1"),
], ids=range(9))
def test_a_sheet_as_people_save_it_gives_the_same_as_a_clean_one(rack, sheet):
    result = run(rack, "csv", sheet)
    assert (targets(result), result.err) == (TWO, "")


@pytest.mark.parametrize("row, cause", [
    ("web,,", "no address"), (",127.0.0.13,", "no name"), ("DB-01,127.0.0.13,", "row 2 'db-01' has the same name"),
    ("web,https://127.0.0.11,", "the same address"), ("web,https://root:hunter2@127.0.0.13,", "not a host name"),
    ("all,127.0.0.13,", "no word of a command"), ("web-[1-1],127.0.0.13,", "none of"),
    ("web,127.0.0.[1-9],", "not a host name"),
    ("web,127.0.0.13,prod,hunter2", "more cells"), ("web,127.0.0.13,hunter2,", "more cells"),
    ('"web\nallow: all",127.0.0.13,', "line break")])
def test_a_row_that_is_left_out_is_named(rack, row, cause):
    result = run(rack, "csv", CLEAN.replace("\n", "\r\n") + "\r\n" + row)
    assert targets(result, 1) == TWO and "WARN  row 5" in result.err and cause in result.err


@pytest.mark.parametrize("sheet, cause", [
    ("", "column titles"), ("host,ip\na,127.0.0.1\n", "column titles"), ("name,bmc\n", "no machine"),
    ("name,bmc,BMC\na,127.0.0.1,127.0.0.2\n", "row 1: two columns"), (CLEAN + 'web,"127.0.0.13\n', "row 4: a quote"),
    ('name,bmc,tags,password\na,127.0.0.1,"x,hunter2\nb,127.0.0.2,y",z\n', "row 2: a quote seems to run on"),
    ('name,bmc,note\na,a-bmc,"big\nb,b-bmc,\nc,c-bmc,"ok"\n', "row 2: a quote seems to run on"),
    (CLEAN + "name,bmc,password,tags\nweb,127.0.0.13,hunter2,x\n", "row 4: a second table"),
    (b"PK\x03\x04\x00\x00", "save the sheet as CSV")])
def test_a_sheet_that_cannot_be_understood_gives_nothing(rack, sheet, cause):
    result = run(rack, "csv", sheet)
    assert (result.code, result.out) == (2, "") and cause in result.err


def test_no_cell_becomes_structure(rack):
    dice = random.Random(19)
    pieces = [*"\"'\\#:{}[]&*!|>%@`-?~ é", "allow", "null", "\n", ": ", "010", "yes"]
    rows = [["".join(dice.choices(pieces, k=3)) + str(index), f"127.0.{index // 200}.{index % 200 + 1}",
             "".join(dice.choices(pieces, k=3))] for index in range(600)]
    sheet = io.StringIO()
    csv.writer(sheet).writerows([["name", "bmc", "tags"], *rows])
    result = run(rack, "csv", sheet.getvalue())
    taken = targets(result, 1)
    assert len(taken) > 100 and len(taken) + result.err.count("is left out") == len(rows)
    assert all(set(one) <= {"name", "redfish", "tags"} for one in taken)
    assert {(one["name"], one["redfish"]) for one in taken} <= {(name.strip(), bmc) for name, bmc, _ in rows}
    rack.write_config(result.out)
    assert [(entry["target"], entry["data"]["tags"]) for entry in rack.run("--json", "targets").json] == [
        (one["name"], one.get("tags", [])) for one in taken]


def device(name, address, **more):
    return {"id": 1, "name": name, "oob_ip": address and {"id": 2, "family": {"value": 4}, "address": address},
            "site": {"name": "Paris 1", "slug": "par1"}, "rack": None, "tags": [], "comments": "hunter2", **more}


def test_netbox_gives_its_site_rack_role_and_tags(rack):
    devices = [device("db-01", "127.0.0.11/24", rack={"name": "Rack 7"}, role={"slug": "db"}, tags=[{"slug": "prod"}]),
               device("old", "::1/64", device_role={"slug": "web"}), device("switch", None),
               device(None, "127.0.0.9/8")]
    for content in ({"count": 4, "next": None, "previous": None, "results": devices}, devices):
        result = run(rack, "netbox", content)
        assert targets(result, 1) == [
            {"name": "db-01", "redfish": "127.0.0.11", "tags": ["db", "par1", "prod", "rack-7"]},
            {"name": "old", "redfish": "[::1]", "tags": ["par1", "web"]}]
        assert "'switch' is left out: it has no oob_ip" in result.err and "device 4 is left out" in result.err


@pytest.mark.parametrize("page", [{"next": "https://netbox.invalid/?offset=1"}, {"previous": "x"}, {"count": 2}])
def test_one_page_of_a_longer_netbox_list_is_refused(rack, page):
    result = run(rack, "netbox", {"count": 1, "results": [device("a", "127.0.0.1/8")]} | page)
    assert (result.code, result.out) == (2, "") and "one page of a longer list" in result.err


def test_what_ansible_inventory_prints(rack):
    hosts = rack.file("hosts.yaml", """
all:
  hosts: {bare: {ilo: !unsafe 127.0.0.13}, laptop: null, templated: {ilo: "{{ inventory_hostname }}-bmc"}}
  children:
    prod: {children: {db: {hosts: {db-01: {ilo: 127.0.0.11, ilo_password: hunter2}}}}}
    lab: {hosts: {"no": null}, vars: {ilo: 127.0.0.12}}
""")
    listed = subprocess.run(["/usr/bin/python3", "/usr/bin/ansible-inventory", "-i", hosts, "--list"], check=True,
                            text=True, stdin=subprocess.DEVNULL, capture_output=True, env=rack.env).stdout
    result = rack.run("import", "ansible", "-", "--address-var", "ilo", stdin=listed)
    assert targets(result, 1) == [{"name": "bare", "redfish": "127.0.0.13"}, *TWO]
    assert "'laptop' is left out" in result.err and "is a template" in result.err and "hunter2" not in result.out
    assert "bmc_address" in run(rack, "ansible", listed).err


@pytest.mark.parametrize("kind", ["netbox", "ansible"])
@pytest.mark.parametrize("content", ['{"password": hunter2}', "{}", CLEAN])
def test_a_file_of_another_kind_is_refused(rack, kind, content):
    result = run(rack, kind, content)
    assert (result.code, result.out) == (2, "") and "give it what" in result.err
