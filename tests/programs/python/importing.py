"""Allocates in its own lines, in a library, and under the machinery of `import`."""
import json

TABLE = bytearray(3_000_000)


def parse():
    return json.loads("[" + ", ".join(['"' + "x" * 2000 + '"'] * 500) + "]")


rows = parse()
