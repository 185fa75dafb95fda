"""Allocates from many places in the interpreter, and little at each."""
import importlib

for name in "argparse asyncio csv decimal email json logging pickle re unittest xml.dom".split():
    importlib.import_module(name)
