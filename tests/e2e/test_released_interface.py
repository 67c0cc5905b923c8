"""Nothing that a release offered has gone: today's build, measured as that release was, has all of its facts."""

import pytest
from rig.released import RELEASES
from rig.released_interface import PROBES, broken_promises, fixtures_of, recorded

RECORDED = {release.name: recorded(release) for release in RELEASES}


@pytest.mark.parametrize("probe", sorted({probe for facts in RECORDED.values() for probe in facts}))
def test_every_released_fact_still_holds(probe, request):
    measure = PROBES[probe]
    today = set(measure(*map(request.getfixturevalue, fixtures_of(measure))))
    broken = [
        f"since {version}, {promise}"
        for version, facts in RECORDED.items()
        for promise in broken_promises(facts.get(probe, set()), today)
    ]
    assert not broken, "\n".join(broken)


def test_there_is_a_release_to_compare_with():
    assert RECORDED and all(facts and all(facts.values()) for facts in RECORDED.values())


@pytest.mark.parametrize(
    "released, today, holds",
    [
        (["json a: .b string"], ["json a: .b string", "json a: .c number"], True),
        (["json a: .b", "json a: .c[]"], ["json a: .b number", "json a: .c[].d string"], True),
        (["json a: .b"], ["json a: .b_c"], False),
        (["json a: .b string"], ["json a: .b number"], False),
        (["json a: .b string"], ["json a: .b"], False),
        (["exit a: 1"], ["exit a: 130"], False),
        (["csv a: column 01 b"], ["csv a: column 01 b", "csv a: column 02 c"], True),
        (["csv a: column 01 b"], ["csv a: column 01 c", "csv a: column 02 b"], False),
        (["tool a", "required a: b"], ["tool a"], True),
        (["tool a"], ["tool a", "tool c", "required c: b"], True),
        (["tool a"], ["tool a", "required a: b"], False),
    ],
)
def test_additions_pass_and_losses_fail(released, today, holds):
    assert (broken_promises(set(released), set(today)) == []) is holds
