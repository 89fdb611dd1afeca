# unread-notices.yaml, fixed: nothing is announced.
like: rust
queues:
  streams: {bufferlen: 1}
nodes:
  load: {out: streams}
  connection: {in: streams}
