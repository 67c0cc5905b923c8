"""`health` on 10,000 BMCs, against 1,000."""

from fleet import health, start
from harness import FLEET_TREES, detail, heading, mock_fleet, verdict

if __name__ == "__main__":
    heading("health on 10,000 BMCs at 300 ms a request")
    with mock_fleet(FLEET_TREES, 10_000) as fleet:
        fleet.name_targets(1000)
        expected = start(fleet, 300)
        small = health(fleet, expected)
        fleet.name_targets(10_000)
        large = health(fleet, expected)
    detail("1,000", small)
    detail("10,000", large)
    verdict("time", large.seconds / small.seconds, "x", most=11)
    verdict("peak memory of the reader", large.largest_megabytes, " MB", most=300)
