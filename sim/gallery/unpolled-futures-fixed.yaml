# unpolled-futures.yaml, fixed: the futures are spawned, and so run by themselves.
like: rust
channels:
  ready: 0
permits:
  budget: 4  # a choice, like the 5 futures
queues:
  items: {bufferlen: 1}
nodes:
  load: {out: items}
  future:
    threads: 5
    script:
      - each: items
        do: [acquire: budget, release: budget, send: ready]
  body:
    script:
      - each: ready
        do: [acquire: budget, release: budget]
