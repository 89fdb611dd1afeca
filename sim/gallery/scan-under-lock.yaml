# A scan sends all that it finds under one mutex, which the handler needs before it can go on reading.
# Source: https://github.com/kube-ns-suspender/kube-ns-suspender/pull/115
like: go
channels:
  found: 512
permits:
  engine: 1
queues:
  listing: {bufferlen: 1}
nodes:
  load: {out: listing}
  scanner:
    script:
      - acquire: engine
      - {each: listing, do: {send: found}}
      - release: engine
      - close: found
  handler:
    script:
      - acquire: engine
      - release: engine
      - {each: found, do: [acquire: engine, release: engine]}
