# scan-under-lock.yaml, fixed: neither side takes the mutex.
like: go
channels:
  found: 512
queues:
  listing: {bufferlen: 1}
nodes:
  load: {out: listing}
  scanner:
    script:
      - {each: listing, do: {send: found}}
      - close: found
  handler: {script: {drain: found}}
