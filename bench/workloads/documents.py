"""Build, serialise, parse and index JSON documents. Run with PYTHONMALLOC=malloc."""
import collections
import json

total = 0
for batch in range(12):
    documents = [
        {"id": i, "name": f"item-{batch}-{i}", "tags": [f"t{i % n}" for n in (3, 7, 11)]}
        for i in range(20000)
    ]
    index: "dict[str, list[str]]" = collections.defaultdict(list)
    for document in json.loads(json.dumps(documents)):
        for tag in document["tags"]:
            index[tag].append(document["name"].upper())
    total += sum(map(len, index.values()))
print(total)
