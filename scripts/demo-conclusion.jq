# Sets the reports of the two snapshot variants side by side. Its input is [retaining, fixed].
# It fails, and concludes nothing, unless the figures bear the conclusion out.

def figures:
  .processes[0]
  | (.checkpoints[] | select(.name == "evicted") | .sentinels.replay) as $replay
  | {variant: .labels.variant, hash: .labels.output_sha256,
     unfreed: .owners.payloads.unfreed_bytes, held: $replay.live, held_bytes: $replay.live_bytes};

def padding($width): " " * ($width - length) // "";
def row($title; figure): $title + ($title | padding(44)) + (map(figure | tostring | padding(14) + .) | add);

map(figures)
| row(""; .variant),
  row("SHA-256 of the output"; .hash[:12]),
  row("payload bytes never freed"; .unfreed),
  row("replay payloads live after eviction"; .held),
  row("  their bytes"; .held_bytes),
  "",
  if length == 2 and .[0].hash != null and .[0].hash == .[1].hash and all(.unfreed == 0)
     and .[0].held > 0 and .[1].held == 0
  then "Both variants give the same output and free every payload, so a leak checker passes both.",
       "But after eviction, retaining still holds \(.[0].held) replay payloads; fixed holds none."
  else error("the traces do not show what this demo expects")
  end
