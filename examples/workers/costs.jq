# From `heapsake report --json` of the workers to the five lines.
def phase($path): .phases[] | select(.path == $path);

# A forked worker's heap begins as a copy of its parent's, which is not growth.
def heap($path): phase($path).end_bytes - .totals.inherited_bytes;
def rss($path): phase($path).end_rss_bytes;

if .complete | not then error("the trace is incomplete: \(.incomplete_reasons[0])") else . end
| .processes
| (.[0] | phase("start")) as $before
| .[0].labels.name as $name
| def growth(figure; $from): [(map(figure) | add) - $from, 0] | max / $before.counters.workers.end;
  {
    RssOnStart: growth(rss("start"); $before.start_rss_bytes),
    RssOnEnd: growth(rss("work"); $before.start_rss_bytes),
    HeapOnStart: growth(heap("start"); $before.start_bytes),
    HeapOnEnd: growth(heap("work"); $before.start_bytes),
    PeakProcessRss: (map(.totals.peak_rss_bytes) | max)
  }
| to_entries[]
| "\($name)\(.key)(MemoryUse): \(.value | floor)"
