"""The dynamic loader works as it does untraced."""
import os

import pytest

from hazards import build, made_by, recorded, strays, undisturbed
from support import SHIM, run

pytestmark = pytest.mark.newest


def plugin(*flags):
    return build("loader_plugin.c", "-shared", "-fPIC", *flags, output="plugin.so")


def test_a_plugin_is_found_through_the_programs_own_run_path(allocator):
    # The host and the plugin are compiled into sibling folders.
    run_path = f"$ORIGIN/../{plugin().parent.name}"
    host = build("loader_host.c", f"-Wl,--enable-new-dtags,-rpath,{run_path}")
    assert os.path.samefile(host.parent.parent, plugin().parent.parent)
    _, (process,) = undisturbed(host, "load", "plugin.so", allocator=allocator)
    assert made_by(process, "plugin_make", "load_once") == (1, 100, 0)


def test_a_plugins_constructor_joins_a_thread_that_allocates(allocator):
    _, (process,) = undisturbed(build("loader_host.c"), "load", plugin("-DJOINS"),
                                allocator=allocator)
    assert made_by(process, "allocate_in_thread") == (1, 333, 0)


def test_the_shim_wraps_no_loader_function_and_has_no_dynamic_thread_local_data():
    symbols = {line.split()[-1].partition("@")[0]
               for line in run("nm", "-D", SHIM).stdout.splitlines()}
    assert "malloc" in symbols
    assert not symbols & {"dlopen", "dlmopen", "dlclose", "dlsym", "__tls_get_addr"}
    relocations = run("readelf", "-rW", SHIM).stdout
    assert "TPOFF" in relocations and "DTPMOD" not in relocations and "TLSDESC" not in relocations


def test_a_callback_of_the_loaders_allocates_while_others_load(allocator):
    output, (process,) = recorded(build("loader_host.c"), "iterate", plugin(), allocator=allocator)
    assert made_by(process, "allocate_in_callback") == (int(output), 10 * int(output), 0)
    assert made_by(process, "plugin_make", "load_often") == (300, 30000, 0)
    assert strays(process) == (0, 0)


def test_blocks_pass_to_and_from_a_plugin_that_binds_to_libc_itself():
    _, (process,) = undisturbed(build("loader_host.c"), "deepbind", plugin())
    assert strays(process) == (0, 0)
    assert made_by(process, "trade_blocks") == (5, 5000 + 4 * 200, 0)
    assert made_by(process, "plugin_make") == (5, 500, 0)
