"""Callers who want the same of one BMC share a read, and none of them gets less for it."""

import json
import time

import pytest
from rig.bastion import OPERATOR, last_frame, receive_frame, send_frame
from rig.reader import DELL_DRIVE, DELL_THERMAL, ROOT, status
from rig.support import wait_until


class Caller:
    def __init__(self, bastion, what="health", **fields):
        self.connection = bastion.connect(OPERATOR, "read")
        send_frame(self.connection, {"call": "read", "what": what, "targets": ["a"], **fields})
        assert "names" in json.loads(receive_frame(self.connection))["event"]
        self.remarks = []

    def entry(self):
        with self.connection:
            while "entry" not in (event := json.loads(receive_frame(self.connection))["event"]):
                self.remarks.append(event["remark"])
            assert "answer" in last_frame(self.connection)
        return event["entry"]


def settle():
    """The reader has greeted each caller, and nothing shows from outside when it has also put them in line."""
    time.sleep(0.5)


def reads_of(bmc):
    return len(bmc.requests(path=f"{ROOT}/"))


@pytest.fixture
def busy(bastion, mock):
    """A BMC that is in the middle of a read, and the caller of that read."""
    def start(what="health", holds=1):
        bmc = bastion.add("a", mock(rules=[{"path": DELL_THERMAL, "times": holds, "hold": "after"}]))
        first = Caller(bastion.start("read"), what)
        bmc.wait_held()
        return bmc, first
    return start


def test_callers_who_arrive_during_a_read_share_the_next_one(bastion, busy):
    bmc, first = busy()
    wait_until(lambda: any("Storage" in one.path and one.status for one in bmc.requests()))
    settle()
    bmc.patch(DELL_DRIVE, status("Critical"))
    later = [Caller(bastion) for _ in range(20)]
    settle()
    assert reads_of(bmc) == 1
    bmc.release()
    assert first.entry()["data"]["overall"] == "OK"
    assert [caller.entry()["data"]["overall"] for caller in later] == ["Critical"] * 20
    assert reads_of(bmc) == 2


def test_a_caller_who_arrives_during_a_shared_read_waits_for_a_third(bastion, busy):
    bmc, first = busy(holds=2)
    second = Caller(bastion)
    settle()
    bmc.release()
    first.entry()
    wait_until(lambda: len(bmc.requests(path=DELL_THERMAL)) == 2 and bmc.stats()["held"])
    bmc.patch(f"{DELL_THERMAL}#/Fans/0", status("Critical"))
    third = Caller(bastion)
    settle()
    bmc.release()
    assert (second.entry()["data"]["overall"], third.entry()["data"]["overall"]) == ("OK", "Critical")


def test_each_caller_keeps_its_own_filter_and_trace(bastion, busy):
    bmc, first = busy("sensors")
    fans, problems, everything = (Caller(bastion, "sensors", **fields) for fields in (
        {"options": {"kind": "fan"}, "trace": True}, {"options": {"problems": True}}, {}))
    settle()
    bmc.release()
    whole = first.entry()["data"]["sensors"]
    assert everything.entry()["data"]["sensors"] == whole and problems.entry()["data"]["sensors"] == []
    assert [] != fans.entry()["data"]["sensors"] == [one for one in whole if one["kind"] == "fan"] != whole
    assert {remark["kind"] for remark in fans.remarks} == {"trace"} and not everything.remarks
    assert reads_of(bmc) == 2


def test_filters_that_change_what_is_fetched_are_not_shared(bastion, mock):
    bmc = bastion.add("a", mock(rules=[{"path": "*/Entries", "times": 1, "hold": "after"}],
                                logs={f"{ROOT}/Managers/iDRAC.Embedded.1/LogServices/Sel/Entries": {"count": 200}}))
    first = Caller(bastion.start("read"), "events", options={"count": 2})
    bmc.wait_held()
    assert len(Caller(bastion, "events", options={"count": 150}).entry()["data"]["events"]) == 150
    bmc.release()
    assert len(first.entry()["data"]["events"]) == 2


def test_a_caller_who_leaves_or_runs_out_of_time_takes_nothing_from_the_others(bastion, busy):
    bmc, first = busy(holds=2)
    leaving, hasty, staying = Caller(bastion), Caller(bastion, budget_ms=2000), Caller(bastion)
    settle()
    first.connection.close()
    bmc.wait_held(2)
    leaving.connection.close()
    assert hasty.entry()["error"]["kind"] == "timeout"
    bmc.release()
    assert staying.entry()["data"]["overall"] == "OK" and reads_of(bmc) == 2


def test_a_read_that_nobody_waits_for_any_more_is_not_begun(bastion, busy):
    bmc, first = busy()
    gone = Caller(bastion)
    settle()
    gone.connection.close()
    settle()
    bmc.release()
    first.entry()
    settle()
    assert reads_of(bmc) == 1


def test_the_reader_stops_at_once_during_a_shared_read(bastion, busy):
    bmc, first = busy(holds=2)
    second = Caller(bastion)
    settle()
    first.connection.close()
    bmc.wait_held(2)
    reader = bastion.processes["read"]
    bastion.stop("read")
    assert reader.returncode == 0 and last_frame(second.connection)["error"]["kind"] == "cancelled"
