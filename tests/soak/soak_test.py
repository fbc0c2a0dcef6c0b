"""A few seconds of the soak: enough for its answers, though not for its times or memory."""

from tests.soak.soak import soak


def test_a_short_soak_gets_only_right_answers():
    report = soak(rounds=1, seconds=3)
    assert report.faults == []
    assert report.nonces > 0 and report.repeated_nonces == 0
