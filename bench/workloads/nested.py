"""Parse JSON that nests arrays and objects in random order. Usage: nested.py DEPTH"""
import json
import random
import sys
import threading

depth = int(sys.argv[1])
levels = random.Random(1).choices([("[", "]"), ('{"key":', "}")], k=depth)
text = "".join(start for start, _ in levels) + "0" + "".join(end for _, end in reversed(levels))
sys.setrecursionlimit(2 * depth)
threading.stack_size(1 << 28)
threading.Thread(target=json.loads, args=[text]).start()
