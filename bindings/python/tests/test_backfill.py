from datetime import date, datetime, timedelta, timezone

import pytest

from snowmint import Backfill, ConfigError, Layout, MintError

TIME = datetime(2017, 7, 14, 2, 40, tzinfo=timezone.utc)
# Twitter's epoch is 1288834974657, and TIME is 1500000000000.
FIRST = (1_500_000_000_000 - 1_288_834_974_657) << 22 | 1008 << 12


def test_ids_carry_their_times_in_any_order_and_zone():
    past = Backfill(Layout("twitter"), range(1008, 1024))
    times = [TIME, TIME - timedelta(seconds=1), TIME.astimezone(timezone(timedelta(hours=-7)))]
    assert [past.id_at(time) for time in times] == [FIRST, FIRST - (1000 << 22), FIRST + 1]


def test_a_second_run_skips_the_excluded_ids_and_a_full_tick_is_an_error():
    past = Backfill("twitter", range(1008, 1009))
    past.exclude(id for id in range(FIRST, FIRST + 4096) if id != FIRST + 7)
    assert past.id_at(TIME) == FIRST + 7
    with pytest.raises(MintError, match="set more nodes aside"):
        past.id_at(TIME)


@pytest.mark.parametrize("nodes", [range(0), range(-1, 4), range(1020, 1025), range(0, 8, 2), range(2**70)])
def test_wrong_nodes_are_refused(nodes):
    with pytest.raises(ConfigError, match="node"):
        Backfill("twitter", nodes)


@pytest.mark.parametrize(
    ("time", "kind", "message"),
    [
        (TIME.replace(year=2009), ConfigError, "2009"),
        (TIME.replace(year=1969), ConfigError, "before 1970"),
        (TIME.replace(year=9999), ConfigError, "9999"),
        (TIME.replace(tzinfo=None), ValueError, "no time zone"),
        (date(2017, 1, 1), TypeError, "must be a datetime"),
        (None, TypeError, "must be a datetime"),
    ],
)
def test_a_time_that_has_no_id_is_refused(time, kind, message):
    with pytest.raises(kind, match=message):
        Backfill("twitter", range(1008, 1024)).id_at(time)
