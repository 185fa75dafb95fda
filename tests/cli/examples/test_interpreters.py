"""Python, node and Erlang run as they do untraced, and their payloads are seen."""
import sys

from outside import ctl, dialogue, hits, names, recording
from support import PROGRAMS, heapsake, only, report

MIB = 1 << 20
PYTHON = [sys.executable, "-s", PROGRAMS / "outside" / "objects.py"]
NODE = ["node", "--expose-gc", PROGRAMS / "outside" / "buffers.cjs"]
# With no name the node is not distributed: it starts no epmd, and listens on no port. In this
# mode it does not look up the host's name either, by a helper process that it later kills.
ERLANG = ["-mode", "minimal", "-noshell", "-eval", """
    Serve = fun Serve() ->
        case io:get_line("") of
            eof -> halt();
            "make\\n" -> put(held, list_to_binary([[C bor 32 || C <- "ZEBRAFISH"],
                                                   binary:copy(<<0>>, 1048576 - 9)]));
            "drop\\n" -> put(held, <<>>)
        end,
        garbage_collect(),
        io:format("~b~n", [byte_size(get(held))]),
        Serve()
    end,
    Serve()."""]


def inspected(trace, command, orders, option="--sentinel", **options):
    """Gives the orders untraced, and then traced with a checkpoint after each, for the same
    answers. Returns the process that took the checkpoints."""
    with dialogue(*command, **options) as untraced:
        untraced.say(*orders)
    with dialogue(*recording(trace, option, "payload=zebrafish"), *command, **options) as talk:
        for order in orders:
            talk.say(order)
            ctl(trace, "checkpoint", order)
    assert talk.answers == untraced.answers
    found = report(trace)
    assert found["complete"]
    return only(process for process in found["processes"] if orders[0] in names(process))


def expect_advice(trace, process, name, words):
    assert words in hits(process, name)["advice"]
    assert words in heapsake("report", trace).stdout
    assert words in heapsake("why", trace, "--sentinel", "payload", "--checkpoint", name).stdout


def test_python_on_malloc(trace):
    process = inspected(trace, PYTHON, ["make", "drop"], env={"PYTHONMALLOC": "malloc"})
    made, dropped = hits(process, "make"), hits(process, "drop")
    assert [made[key] for key in ("live", "unreachable", "mapping", "advice")] == [1000, 0, 0, None]
    assert (dropped["live"], dropped["mapping"]) == (0, 0)


def test_python_on_its_arenas(trace):
    process = inspected(trace, PYTHON, ["make"], env={"PYTHONMALLOC": "pymalloc"})
    assert hits(process, "make")["live"] == 0 and hits(process, "make")["mapping"] >= 1000
    expect_advice(trace, process, "make", "PYTHONMALLOC=malloc")


def test_a_buffer_of_node(trace):
    process = inspected(trace, NODE, ["buffer", "signal", "collect"])
    assert (hits(process, "buffer")["live"], hits(process, "buffer")["live_bytes"]) == (1, MIB)
    assert hits(process, "collect")["live"] == 0


def test_a_two_byte_string_of_node(trace):
    process = inspected(trace, NODE, ["collect", "string"], "--sentinel-utf16")
    assert hits(process, "collect")["mapping"] == 0 < hits(process, "string")["mapping"]
    expect_advice(trace, process, "string", "V8 keeps strings")


def test_erlang_on_malloc(trace):
    process = inspected(trace, ["erl", "+Mea", "min", *ERLANG], ["make", "drop"])
    block = only(group for group in hits(process, "make")["hits"]
                 if group["place"] == "live" and group["size"] >= MIB)
    assert block["count"] == 1 and block["size"] < MIB + 100
    assert hits(process, "drop")["live_bytes"] < MIB
    assert process["command"][0].endswith("beam.smp")
    assert report(trace)["processes"][0]["command"][0].endswith("sh")
    shown = [part for part in heapsake("report", trace).stdout.split("\n\n") if "(pid " in part]
    assert "beam.smp" in only(shown)


def test_erlang_on_its_carriers(trace):
    process = inspected(trace, ["erl", *ERLANG], ["make"])
    assert hits(process, "make")["live"] == 0 < hits(process, "make")["mapping"]
    expect_advice(trace, process, "make", "+Mea min")
