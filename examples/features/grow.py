"""Keeps four values of each large array, and with them the whole array. Never forgets a request."""
import time

import numpy as np
from numpy.typing import ArrayLike

views: list[ArrayLike] = []
seen: dict[str, str] = {}


def featurize(batch: int) -> ArrayLike:
    samples = np.ones(32768) * batch
    return samples[:4]


def main() -> None:
    for batch in range(200):
        views.append(featurize(batch))
        for request in range(100):
            seen[f"request-{batch}-{request}"] = "answered " * request
        time.sleep(0.003)


main()
