"""The forms in which `record` takes a sentinel."""
import pytest
from outside import build, hits
from support import heapsake, only, record, traced

KEY = b"\x00\xc0\xff\xee,=%\n\x01"
TEXT = "pässwörd-𝄞"


@pytest.fixture
def live(tmp_path):
    """Counts the live hits of the sentinel `s` in a program that holds these bytes."""
    def count(held, *options):
        (tmp_path / "held").write_bytes(held)
        found = traced(build("holder.c"), tmp_path / "held", options=options, cwd=tmp_path)
        figures = hits(only(found["processes"]), "exit", "s")
        assert figures["stack"] == figures["static"] == figures["mapping"] == 0
        return figures["live"]
    return count


@pytest.mark.parametrize("spelling", [
    KEY.hex(), KEY.hex().upper(), "0x" + KEY.hex(), KEY.hex(":"), KEY.hex(" ")])
def test_hex(spelling, live):
    assert live(KEY + KEY[:-1] + b"-" + KEY, "--sentinel-hex", f"s={spelling}") == 2


@pytest.mark.parametrize("before, after", [
    (b"", b""), (b"", b"\n"), (b"", b"\r\n"), (b"", b"\n\n"), (b"\xef\xbb\xbf", b"\r\n")])
def test_a_file_as_editors_save_it(before, after, live, tmp_path):
    (tmp_path / "a=b").write_bytes(before + KEY + after)
    assert live(KEY + KEY[:-1] + b"-" + KEY, "--sentinel-file", "s=a=b") == 2


def test_the_longest_sentinel(live, tmp_path):
    longest = b"".join(b"%04d" % number for number in range(1024))
    held = longest + longest[:-1]
    (tmp_path / "key").write_bytes(b"\xef\xbb\xbf" + longest + b"\r\n")
    assert live(held, "--sentinel-file", "s=key") == 1
    assert live(held, "--sentinel-hex", f"s={longest.hex(':')}") == 1


def test_utf16_is_matched_beside_utf8(live):
    held = TEXT.encode() + TEXT.encode("utf-16-le") * 2
    assert live(held, "--sentinel-utf16", f"s={TEXT}") == 3
    assert live(held, "--sentinel", f"s={TEXT}") == 1


def test_forms_can_share_a_name(live):
    assert live(KEY + b"password", "--sentinel", "s=password", "--sentinel-hex",
                f"s={KEY.hex()}") == 2


def test_a_pattern_that_is_given_twice_counts_once(live):
    assert live(b"password", "--sentinel", "s=password", "--sentinel-utf16", "s=password") == 1


def test_check_takes_them_too(tmp_path):
    (tmp_path / "key").write_bytes(KEY)
    assert "s absent at exit" in heapsake(
        "check", "--absent", "s", "--sentinel-file", "s=key", "--", build("holder.c"), "key",
        cwd=tmp_path, status=1).stdout


@pytest.mark.parametrize("form, value, message", [
    ("hex", "c0ffee", "NAME=HEX"),
    ("hex", "s=", "NAME=HEX"),
    ("hex", "s=c0f", "pairs of digits"),
    ("hex", "s=coffee", "pairs of digits"),
    ("hex", "s=0x", "empty"),
    ("hex", "s=0000", "no byte but zeros"),
    pytest.param("hex", "s=" + "ab" * 4097, "4096", id="long-hex"),
    pytest.param("hex", "s=" + "ab" * 9000, "4096", id="very-long-hex"),
    ("file", "=blank", "NAME=FILE"),
    ("file", "s=missing", "missing: No such file"),
    ("file", "s=.", "Is a directory"),
    ("file", "s=blank", "empty"),
    ("file", "s=long", "4096"),
    ("utf16", "s=\udcff", "not valid UTF-8"),
    pytest.param("utf16", "s=" + "a" * 2049, "4096", id="long-utf16"),
])
def test_a_wrong_sentinel_stops_the_run(form, value, message, trace, tmp_path):
    (tmp_path / "blank").write_text("\n")
    (tmp_path / "long").write_text("a" * 4097)
    refused = record(trace, "echo", "ran", options=[f"--sentinel-{form}", value], status=2,
                     cwd=tmp_path, errors="replace")
    assert message in refused.stderr and refused.stdout == "" and not trace.exists()
