"""All that the last release offered to programs is still there. Additions are free."""

from pathlib import Path

from surface import surface


def test_no_name_flag_key_field_or_route_of_the_release_is_gone_or_newly_required():
    released = Path(__file__).with_name("surface.txt").read_text(encoding="utf-8").splitlines()
    assert sorted(set(released) - set(surface())) == []
