# The body of a loop over buffered futures waits for a permit. The futures hold them all, and only that
# loop polls them.
# Source: https://github.com/rust-lang/futures-rs/issues/2387
like: rust
channels:
  ready: 0
permits:
  budget: 4  # a choice, like the 5 futures
  polling: 1  # one task polls the futures or runs the body, never both
queues:
  items: {bufferlen: 1}
nodes:
  load: {out: items}
  future:
    threads: 5
    script:
      - each: items
        do: [acquire: budget, acquire: polling, release: budget, release: polling, send: ready]
  body:
    script:
      - each: ready
        do: [acquire: polling, acquire: budget, release: budget, release: polling]
