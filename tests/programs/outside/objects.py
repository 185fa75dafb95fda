"""Makes 1,000 small marked objects at the first line of its input, and drops them at the second."""
import sys


def marked(number):
    # In two parts, so that the script's own text is no hit.
    return b"".join([b"zebra", b"fish", b"%d" % number])


for order in sys.stdin:
    held = [marked(number) for number in range(1000)] if order == "make\n" else []
    print(len(held), sum(map(len, held)), flush=True)
