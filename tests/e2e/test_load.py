"""BMCs that take little at a time, and fleets larger than the reader's descriptors and memory."""

import resource
from concurrent.futures import ThreadPoolExecutor

import pytest
from rig.bastion import AGENT, DAEMONS, OPERATOR, last_frame, receive_frame, send_frame
from rig.bmc import CONTROL
from rig.reader import DELL_DRIVE, DELL_SEL, DELL_THERMAL, HPE_IML, running_reader, status
from rig.support import wait_until

OFF = {"target": "a", "action": "force-off"}


def overall(result):
    return result.data["overall"]


@pytest.mark.parametrize("surplus", ["closed", "queued", "busy"])
@pytest.mark.parametrize("places", [1, 2, 4])
def test_a_bmc_with_few_places_is_read_whole_and_written_to(bastion, mock, places, surplus):
    bmc = bastion.add("a", mock(latency_ms=30, max_connections=places, surplus=surplus), timeout="8s")
    bastion.start()
    bmc.patch(DELL_DRIVE, status("Warning"))
    for _ in range(2):
        assert overall(bastion.run(OPERATOR, "--json", "health", "a")) == "Warning"
    assert bastion.write(OPERATOR, OFF)["delivery"] == "accepted" and len(bmc.writes()) == 1
    assert bastion.run(OPERATOR, "--json", "power", "a").data["power_state"] == "Off"
    assert bmc.stats()["bad_logins"] == 0


@pytest.mark.parametrize("surplus", ["closed", "queued"])
def test_a_write_with_a_session_needs_only_one_place(bastion, mock, surplus):
    bmc = bastion.add("a", mock(latency_ms=100, max_connections=1, surplus=surplus, auth="session"), session_auth=True)
    assert overall(bastion.start().run(OPERATOR, "--json", "health", "a")) == "OK"
    assert bastion.write(OPERATOR, OFF)["delivery"] == "accepted" and len(bmc.writes()) == 1
    assert bmc.stats()["open_sessions"] == 1  # the reader's


def test_a_bmc_that_refused_a_connection_is_not_asked_again_and_gets_its_place_back(rack, mock):
    bmc = rack.add("a", mock(latency_ms=30, max_connections=2))
    with running_reader(rack) as reader:
        assert overall(reader.run("health", "a")) == "OK"
        bmc.forget()
        assert overall(reader.run("health", "a")) == "OK" and bmc.stats()["peak_connections"] <= 2
        wait_until(lambda: bmc.stats()["open_connections"] == 0, "the idle connections to close", 15)


def connections_used(bmc):
    return len({request.connection for request in bmc.requests()})


@pytest.mark.parametrize("one_at_a_time", [True, False])
def test_a_bmc_at_which_requests_only_queue_gets_one_connection(rack, mock, one_at_a_time):
    bmc = rack.add("a", mock("generic", latency_ms=100, expand="off", one_at_a_time=one_at_a_time))
    with running_reader(rack) as reader:
        assert overall(reader.run("health", "a")) == "OK"
        bmc.forget()
        assert overall(reader.run("health", "a")) == "OK"
    assert connections_used(bmc) == (1 if one_at_a_time else 4)


def test_a_request_is_not_timed_out_by_ours_that_the_bmc_serves_first(rack, mock):
    slow = [{"path": f"*/{name}", "delay_ms": 1100} for name in ("Thermal", "Power", "Storage", "Memory")]
    bmc = rack.add("a", mock(one_at_a_time=True), timeout="2500ms")
    with running_reader(rack) as reader:
        assert overall(reader.run("health", "a")) == "OK"
        bmc.apply(rules=slow)
        assert overall(reader.run("health", "a")) == "OK"


def test_the_time_that_other_reads_take_does_not_count_against_a_bmc(rack, mock):
    """Each read by itself fits in three timeouts, and all of them together do not."""
    rack.add("a", mock(latency_ms=120, one_at_a_time=True), timeout="1500ms")
    reads = [("health",), ("parts",), ("storage",), ("sensors",), ("inventory",), ("firmware",),
             *(("events", "-n", count) for count in range(1, 5))]
    with running_reader(rack) as reader, ThreadPoolExecutor(len(reads)) as pool:
        results = list(pool.map(lambda words: reader.run(words[0], "a", *words[1:]), reads))
    assert overall(results[0]) == "OK"
    assert [result.data.get("notes", []) for result in results] == [[]] * len(reads)


def test_a_write_goes_before_the_reads_that_wait(bastion, mock):
    bmc = bastion.add("a", mock(latency_ms=50, max_connections=1))
    assert overall(bastion.start().run(OPERATOR, "--json", "health", "a")) == "OK"
    bmc.forget()
    plan = bastion.plan(OPERATOR, OFF)
    for_a_plan = len(bmc.requests())
    bmc.set(latency_ms=200).forget()
    with ThreadPoolExecutor() as pool:
        reads = [pool.submit(bastion.run, OPERATOR, "--json", read, "a") for read in ("health", "parts", "storage")]
        wait_until(lambda: len(bmc.requests()) >= 5)
        before = len(bmc.requests())
        assert bastion.confirm(OPERATOR, OFF, plan)["answer"]["result"]["delivery"] == "accepted"
        bmc.set(latency_ms=0)
        assert all("data" in read.result().entry for read in reads)
    users = [request.user for request in bmc.requests()]
    assert users.index(CONTROL.user) - before <= for_a_plan + 3 < len(users) - before - 15


def test_reads_go_on_during_a_long_write_and_outwait_one_that_has_the_only_place(bastion, mock):
    roomy, tight = bastion.add("a", mock()), bastion.add("b", mock(max_connections=1))
    bastion.start()
    with ThreadPoolExecutor() as pool:
        for name, bmc in (("a", roomy), ("b", tight)):
            bmc.rule(method="write", hold="after")
            pool.submit(bastion.write, OPERATOR, OFF | {"target": name})
            bmc.wait_held()
        waiting = pool.submit(bastion.run, OPERATOR, "--json", "power", "b")
        assert bastion.run(OPERATOR, "--json", "power", "a").data["power_state"] == "Off"
        wait_until(lambda: tight.stats()["peak_connections"] > 1)
        roomy.release()
        tight.release()
        assert waiting.result().data["power_state"] == "Off"


def test_only_the_gate_can_have_the_reader_make_way(bastion, mock):
    bastion.add("a", mock())
    bastion.start()
    with bastion.connect(AGENT, "read") as agent, bastion.connect(DAEMONS["gate"], "read") as gate:
        for connection in (agent, gate):
            send_frame(connection, {"call": "make_way", "target": "a"})
        assert last_frame(agent)["error"]["kind"] == "forbidden" and b'"event"' in receive_frame(gate)


def test_a_stream_of_plans_does_not_stop_reads(bastion, mock):
    bmc = bastion.add("a", mock(latency_ms=100))
    bastion.start()
    reading = True

    def keep_planning():
        while reading:
            with bastion.connect(DAEMONS["gate"], "read") as connection:
                send_frame(connection, {"call": "prepare", "operation": OFF})
                assert "answer" in last_frame(connection)

    with ThreadPoolExecutor() as pool:
        planners = [pool.submit(keep_planning) for _ in range(4)]
        wait_until(bmc.requests)
        try:
            assert bastion.run(OPERATOR, "--json", "power", "a").data["power_state"] == "On"
        finally:
            reading = False
        assert [planner.result() for planner in planners] == [None] * 4


def test_a_fleet_larger_than_the_limit_on_open_files_is_read_whole(rack, mock):
    for index, bmc in enumerate(mock.fleet(count=150, latency_ms=20)):
        rack.add(f"n{index}", bmc)
    result = rack.run("--json", "health", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128)))
    assert [entry.get("data", entry).get("overall", entry) for entry in result.json] == ["OK"] * 150


@pytest.mark.parametrize("flags", [(), ("-n", 120), ("--min", "critical"), ("--min", "warning", "-n", 1000)])
@pytest.mark.parametrize("newest_first", [False, True])
def test_a_log_that_must_be_paged_through_gives_the_same_as_one_page(rack, mock, flags, newest_first):
    logs = {HPE_IML: {"count": 1010, "newest_first": newest_first}}
    rack.add("paged", mock("hpe-dl380-gen10", logs=logs, skip="reject", page_size=20))
    rack.add("whole", mock("hpe-dl380-gen10", logs=logs, page_size=0))
    paged, whole = (entry["data"] for entry in rack.run("--json", "events", *flags).json)
    assert paged == whole and whole["events"]


def test_only_the_needed_pages_of_a_long_log_are_held(rack, mock):
    rack.add("a", mock(logs={DELL_SEL: {"count": 40_000, "newest_first": False}}, skip="reject", page_size=50))
    with running_reader(rack) as reader:
        reader.run("power", "a")
        before = reader.peak_megabytes()
        assert reader.run("events", "a").data["events"][0]["id"] == "40000"
        assert reader.peak_megabytes() - before < 12


def test_a_fleet_of_very_large_answers_is_read_whole_in_bounded_memory(rack, mock):
    """Held all at once, these would take about 700 MB."""
    padding = {"Oem": {"Padding": [{"A": index, "B": index} for index in range(40_000)]}}
    fleet = mock.fleet(count=80, patch={DELL_THERMAL: padding}, rules=[{"path": "*/Storage", "delay_ms": 1500}])
    for index, bmc in enumerate(fleet):
        rack.add(f"n{index}", bmc)
    with running_reader(rack) as reader:
        assert [entry["data"]["overall"] for entry in reader.run("health").json] == ["OK"] * 80
        assert reader.peak_megabytes() < 300


@pytest.mark.parametrize("flags", [(), ("--min", "critical")])
@pytest.mark.parametrize("back_to", [DELL_SEL, f"{DELL_SEL}2"])
def test_pages_that_go_round_and_have_no_ids_are_each_taken_once(rack, mock, flags, back_to):
    bmc = rack.add("a", mock())
    for path, seconds, following in ((DELL_SEL, range(20), f"{DELL_SEL}2"), (f"{DELL_SEL}2", range(20, 40), back_to)):
        entries = [{"Message": f"entry {second}", "Severity": "Critical", "Created": f"2024-01-01T00:00:{second:02}Z"}
                   for second in seconds]
        bmc.rule(path=path, status=200, body={"Name": "log", "Members": entries, "Members@odata.nextLink": following})
    data = rack.run("--json", "events", "a", *flags).data
    assert [event["message"] for event in data["events"]] == [f"entry {second}" for second in range(39, 9, -1)]
    assert "repeat" in data["notes"][0]


def test_many_callers_of_one_large_reading_do_not_each_hold_it(rack, mock):
    rack.add("a", mock(logs={DELL_SEL: {"count": 20_000}}, page_size=1000))
    with running_reader(rack) as reader, ThreadPoolExecutor(16) as pool:
        results = pool.map(lambda _: reader.run("events", "a", "-n", 20_000), range(16))
        assert [len(result.data["events"]) for result in results] == [20_000] * 16
        assert reader.peak_megabytes() < 150


def test_reads_go_on_while_a_step_is_slow_to_read_back(bastion, mock):
    bmc = bastion.add("a", mock(rules=[{"method": "write", "times": 1, "status": 204}]))
    bastion.grants[0]["may"] = ["power", "boot"]
    bastion.start()
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(bastion.write, OPERATOR, {"target": "a", "action": "pxe", "then": "force-restart"})
        wait_until(bmc.writes)
        assert bastion.run(OPERATOR, "power", "a").code == 0 and not writing.done()
        bmc.patch(bmc.system, {"Boot": {"BootSourceOverrideTarget": "Pxe", "BootSourceOverrideEnabled": "Once"}})
        assert writing.result()["delivery"] == "accepted"
