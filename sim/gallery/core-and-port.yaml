# A port and the core of a router forward to each other. Once both inboxes are full, neither reads.
# Source: https://github.com/ce-rust/cerk/issues/96
like: rust
channels:
  to_core: 30
  to_port: 30
queues:
  wire: {bufferlen: 1}
nodes:
  load: {out: wire}
  port:
    script:
      - repeat: forever
        do:
          select:
            - {receive: wire, do: {send: to_core}}
            - {receive: to_port}
            - {end: wire, do: break}
      - close: to_core
      - drain: to_port
  core: {in: to_core, out: to_port}
