"""Copies and prints syntax trees in pure Python, so that its stacks are deep and seldom repeat."""
import argparse
import ast
import copy
import inspect
import typing

total = 0
for module in argparse, ast, inspect, typing:
    tree = ast.parse(inspect.getsource(module))
    for _ in range(2):
        total += len(ast.unparse(copy.deepcopy(tree)))
print(total)
