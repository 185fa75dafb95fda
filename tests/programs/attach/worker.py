"""Answers each line once both its threads have made progress. They check their own results."""
import json
import os
import sys
import threading
import time
import zlib

rounds = [0, 0]


def work(index):
    while True:
        document = {str(key): "x" * key * 10 for key in range(200)}
        assert json.loads(zlib.decompress(zlib.compress(json.dumps(document).encode()))) == document
        rounds[index] += 1
        time.sleep(0.001)


for index in range(len(rounds)):
    threading.Thread(target=work, args=(index,), daemon=True).start()
while True:
    before = list(rounds)
    while any(now == then for now, then in zip(rounds, before)):
        time.sleep(0.001)
    print("alive", flush=True)
    if not sys.stdin.readline():
        os._exit(0)
