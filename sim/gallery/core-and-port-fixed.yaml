# core-and-port.yaml, fixed: the port's inbox has no bound.
like: rust
channels:
  to_core: 30
  to_port: unbounded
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
