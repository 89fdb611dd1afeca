# handoff-mutex.yaml, fixed: the mutex is released before the handover.
like: go
channels:
  uploads: 0
permits:
  state: 1
queues:
  parts: {bufferlen: 1}
nodes:
  load: {out: parts}
  writer:
    script:
      - {each: parts, do: [acquire: state, release: state, send: uploads]}
      - close: uploads
      - wait: uploader
  uploader:
    threads: 10
    script: {each: uploads, do: [acquire: state, release: state]}
