"""What the example programs do on their own, without the tracer."""
import hashlib
import json

import pytest

from support import BUILD, run

SNAPSHOT = BUILD / "examples" / "snapshot" / "snapshot"
ACTOR = BUILD / "examples" / "actor" / "actor"
VARIANTS = ["retaining", "fixed"]
PAGE_CHARACTERS = 8000
FIXTURES = [
    *(("text", count, 256) for count in (10, 1000, 10000)),
    *(("replay", count, 4096) for count in (10, 1000, 10000)),
    ("replay", 1000, 65536),
    ("mixed", 1000, 4096),
]

each_variant = pytest.mark.parametrize("variant", VARIANTS)


def request_of(fixture, count, payload_bytes):
    return ["--fixture", fixture, "--count", count, "--payload-bytes", payload_bytes]


def snapshot(variant, *arguments, **options):
    return run(SNAPSHOT, "--variant", variant, *arguments, **options)


def dump(folder, variant, *arguments):
    """The printed hash, and the bytes that it is said to cover."""
    path = folder / f"{variant}.txt"
    printed = snapshot(variant, *arguments, "--dump", path).stdout.strip()
    return printed, path.read_bytes()


def sections(output):
    """The summary at the start of the output, and each section's text by the summary's sizes."""
    first_line, rest = output.decode().split("\n", 1)
    summary, texts = json.loads(first_line), {}
    for name, section in summary.items():
        texts[name], rest = rest[:section["size"]], rest[section["size"]:]
    assert rest == ""
    return summary, texts


def expected_history(fixture, count, payload_bytes):
    lines = []
    for index in range(1, count + 1):
        if fixture != "replay":
            lines.append("user: " + f"VISIBLE_SENTINEL:{index}:".ljust(payload_bytes, "x"))
        if fixture != "text":
            lines.append("[replay item]")
        if fixture == "mixed":
            lines.append(f"[tool call-{len(lines) + 1}: image/png, 256 bytes]")
    return "".join(line + "\n" for line in lines)


@pytest.mark.parametrize("shape", [*FIXTURES, ("text", 3, 20000), ("text", 80, 93)], ids=str)
def test_both_variants_show_the_history_and_print_its_hash(tmp_path, shape):
    printed, output = dump(tmp_path, "fixed", *request_of(*shape))
    assert printed == hashlib.sha256(output).hexdigest()
    assert dump(tmp_path, "retaining", *request_of(*shape))[0] == printed

    summary, texts = sections(output)
    assert list(summary) == ["instructions", "history", "tools"]
    assert texts["history"].split("\n") == expected_history(*shape).split("\n")
    for name, text in texts.items():
        assert summary[name]["preview"] == text[:180]
        assert summary[name]["pages"] == len(range(0, len(text), PAGE_CHARACTERS))


@each_variant
def test_pages_show_no_replay_or_image_bytes(tmp_path, variant):
    _, output = dump(tmp_path, variant, "--retention-test")
    assert sections(output)[1]["history"].splitlines() == [
        "user: " + "VISIBLE_SENTINEL:1:".ljust(256, "x"),
        "[replay item]",
        "[image: image/png, 1048576 bytes]",
        "[tool call-4: image/png, 1048576 bytes]",
    ]
    for prefix in b"REPLAY_SENTINEL", b"INLINE_SENTINEL", b"READER_SENTINEL":
        assert prefix not in output


@each_variant
def test_a_page_is_8000_characters_and_the_last_is_the_rest(variant):
    shape = ("mixed", 5, 4096)
    pages = [snapshot(variant, *request_of(*shape), "--page", f"history:{number}").stdout
             for number in (1, 2, 3)]
    assert [len(page) for page in pages[:2]] == [PAGE_CHARACTERS, PAGE_CHARACTERS]
    assert "".join(pages) == expected_history(*shape)


@each_variant
@pytest.mark.parametrize("arguments, message", [
    ("--page history:0", "context page not found"),
    ("--page history:2", "context page not found"),
    ("--page tools:2", "context page not found"),
    ("--page memories:1", "context section not found"),
    ("--page history:1 --no-request", "no request has been prepared"),
])
def test_a_page_that_does_not_exist_is_an_error(variant, arguments, message):
    exactly_one_page = request_of("text", 80, 93)
    result = snapshot(variant, *exactly_one_page, *arguments.split(), status=1)
    assert (result.stdout, result.stderr) == ("", f"snapshot: {message}\n")


@pytest.mark.parametrize("example, arguments, named", [
    (SNAPSHOT, "", "--variant"),
    (SNAPSHOT, "--variant leaky", "leaky"),
    (SNAPSHOT, "--variant fixed --fixture video", "video"),
    (SNAPSHOT, "--variant fixed --count -1", "--count"),
    (SNAPSHOT, "--variant fixed --count 10k", "--count"),
    (SNAPSHOT, "--variant fixed --payload-bytes 8", "--payload-bytes"),
    (SNAPSHOT, "--variant fixed --page history", "SECTION:N"),
    (SNAPSHOT, "--variant fixed --retention-test --count 5", "--retention-test"),
    (SNAPSHOT, "--variant fixed extra", "extra"),
    (ACTOR, "--variant leaky", "leaky"),
    (ACTOR, "--fast", "--fast"),
], ids=lambda value: getattr(value, "name", None))
def test_wrong_usage_names_the_mistake(example, arguments, named):
    assert named in run(example, *arguments.split(), status=2).stderr


@pytest.mark.parametrize("example", [SNAPSHOT, ACTOR], ids=lambda path: path.name)
def test_help(example):
    assert run(example, "--help").stdout.startswith(f"usage: {example.name} ")


@each_variant
def test_the_actors_page_reads_until_the_clear(tmp_path, variant):
    size = len(sections(dump(tmp_path, variant, "--retention-test")[1])[1]["history"])
    assert run(ACTOR, "--variant", variant).stdout.splitlines() == [
        f"page_after_capture: {size} characters",
        f"page_after_eviction: {size} characters",
        "page_after_clear: no request has been prepared",
    ]


@each_variant
@pytest.mark.parametrize("command", [
    [SNAPSHOT, "--count", "20"], [SNAPSHOT, "--retention-test"], [ACTOR],
], ids=["benchmark", "retention-test", "actor"])
def test_a_leak_checker_passes_both_variants(command, variant):
    log = run("valgrind", "--leak-check=full", "--show-leak-kinds=all", "--error-exitcode=9",
              *command, "--variant", variant).stderr
    assert "ERROR SUMMARY: 0 errors" in log
    # Some releases of OpenSSL keep a lock or two until the end.
    unfreed = log.split("in loss record")[1:]
    assert [record for record in unfreed if "libcrypto" not in record] == []
