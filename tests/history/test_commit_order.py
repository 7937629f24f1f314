from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

import foreshock
from cli_runner import make_numbered_lines
from foreshock.history.commit_order import advance_timestamp
from foreshock.history.records import MonotonicTimestamp
from repo_builder import SECONDS_PER_DAY, START_TIMESTAMP


def compute_landing_days(days):
    timestamps = accumulate(
        (START_TIMESTAMP + day * SECONDS_PER_DAY for day in days),
        advance_timestamp,
        initial=MonotonicTimestamp(),
    )
    return [(timestamp.now - START_TIMESTAMP) / SECONDS_PER_DAY for timestamp in timestamps][1:]


@given(st.lists(st.integers(0, 2**33)))
def test_timestamp_never_decreases(dates):
    times = [
        timestamp.now for timestamp in accumulate(dates, advance_timestamp, initial=MonotonicTimestamp())
    ]
    assert times == sorted(times)


@pytest.mark.parametrize("wrong_day", [-18_000, -5, 3_000, 40_000])
def test_single_wrong_date_does_not_affect_other_commits(wrong_day):
    assert compute_landing_days([0, 1, wrong_day, 3, 4]) == [0, 1, 1, 3, 4]


def test_time_jump_is_accepted_once_confirmed():
    assert compute_landing_days([0, 1, 900, 901, 902]) == [0, 1, 1, 901, 902]


def test_timestamp_keeps_advancing_after_a_plausible_wrong_date():
    days = compute_landing_days([0, 300, 10, 20, 30, 800 - 400])
    assert days[2] < days[3] < days[4] < days[5] == 400


def test_age_features_are_never_negative(repo_builder):
    for index, date in enumerate(
        [
            0,
            START_TIMESTAMP,
            START_TIMESTAMP - 50 * SECONDS_PER_DAY,
            4_000_000_000,
            START_TIMESTAMP + SECONDS_PER_DAY,
            5,
        ]
    ):
        repo_builder.commit(
            "Fix it", {"a.py": make_numbered_lines(index + 2).replace("(0)", f"({index})")}, date=date
        )
    table = foreshock.open(repo_builder.path).table("commits")
    assert table["landed_at"].is_sorted()
    assert all(table[name].min() >= 0 for name in table.columns if "days" in name)
