# Every new stream is announced on a channel. Its receiver is never dropped, and never polled.
# Source: https://github.com/freenet/freenet-core/pull/3559
like: rust
channels:
  announced: 64
queues:
  streams: {bufferlen: 1}
nodes:
  load: {out: streams}
  connection: {in: streams, out: announced}
