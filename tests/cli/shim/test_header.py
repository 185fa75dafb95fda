"""heapsake.h alone is enough: a program that uses it links with no flag and runs untraced."""
import pytest

from support import program, run


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", [("-fPIE", "-pie"), ("-fno-PIE", "-no-pie", "-O2")], ids=" ".join)
def test_every_call_is_harmless_without_the_shim(compiler, flags):
    assert run(program("every_api_call.c", *flags, compiler=compiler)).stdout == "done\n"
