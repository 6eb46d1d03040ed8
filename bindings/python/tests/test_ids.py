import pickle
from datetime import date, datetime, timedelta, timezone

import pytest

import snowmint
from snowmint import InvalidIdError, Layout, Mask

CLASSIC, MASK = Layout("classic"), Mask(bytes(32))
EPOCH = datetime(2026, 1, 1, tzinfo=timezone.utc)
FORMS = [
    (str, snowmint.from_decimal),
    (snowmint.to_base32, snowmint.from_base32),
    (snowmint.to_base62, snowmint.from_base62),
    (snowmint.to_hex, snowmint.from_hex),
]


def test_decode_gives_each_field():
    parts = CLASSIC.decode(1500 << 22 | 9 << 12 | 3)
    assert (parts.time, parts.node, parts.sequence) == (EPOCH + timedelta(seconds=1.5), 9, 3)
    with pytest.raises(InvalidIdError):
        Layout("js_safe").decode(2**53)


def test_a_layout_is_a_value():
    assert {pickle.loads(pickle.dumps(CLASSIC)), Layout(str(CLASSIC)), Layout(" CLASSIC\n")} == {CLASSIC}
    assert CLASSIC != Layout("twitter")
    with pytest.raises(snowmint.ConfigError, match="twiter"):
        Layout("twiter")


def test_bounds_leave_out_the_end_in_any_time_zone():
    start = (EPOCH + timedelta(seconds=1)).astimezone(timezone(timedelta(hours=5, minutes=30)))
    assert CLASSIC.bounds(start, start + timedelta(seconds=1)) == (1000 << 22, (2000 << 22) - 1)
    assert CLASSIC.bounds(start, start + timedelta(microseconds=1)) == (1000 << 22, (1001 << 22) - 1)
    ends = (time.replace(tzinfo=timezone.utc) for time in (datetime.min, datetime.max))
    assert CLASSIC.bounds(*ends) == CLASSIC.bounds() == (0, 2**63 - 1)
    assert CLASSIC.bounds(end=EPOCH) is None and CLASSIC.bounds(start, start) is None


def test_bounds_refuse_a_time_that_names_no_instant():
    with pytest.raises(ValueError, match="end has no time zone"):
        CLASSIC.bounds(EPOCH, datetime(2026, 2, 1))
    with pytest.raises(TypeError, match="start must be a datetime"):
        CLASSIC.bounds(date(2026, 2, 1))


@pytest.mark.parametrize(("write", "read"), FORMS)
def test_text_forms_round_trip_as_pasted(write, read):
    for id in (0, 48879, 2**63 - 1):
        assert read(write(id)) == read(f'\ufeff"{write(id)}"\r\n') == id
    for text in ("", "1.59357E+18", "-1", "9" * 1000):
        with pytest.raises(InvalidIdError):
            read(text)


def test_each_form_is_the_right_one():
    assert snowmint.to_hex(48879) == f"{48879:016x}"
    assert snowmint.to_base62(62 * 36 + 10) == "000000000aA"


@pytest.mark.parametrize("call", [CLASSIC.decode, MASK.hide, snowmint.to_base32, snowmint.to_base62, snowmint.to_hex])
def test_only_whole_numbers_in_range_are_ids(call):
    class Five:
        def __index__(self):
            return 5

    assert call(Five()) == call(5)
    for wrong in (True, 5.0, "5", None):
        with pytest.raises(TypeError, match="an ID must be an int"):
            call(wrong)
    for wrong in (-1, -(2**70), 2**63, 10**5000):
        with pytest.raises(InvalidIdError):
            call(wrong)


def test_a_mask_checks_its_input_and_hides_its_key():
    with pytest.raises(snowmint.ConfigError, match="32 bytes, not 7"):
        Mask(b"hunter2")
    with pytest.raises(TypeError) as caught:
        Mask("hunter2")
    assert "hunter2" not in str(caught.value) + repr(Mask(b"hunter2".ljust(32)))
    with pytest.raises(InvalidIdError):
        MASK.reveal("123")
