# lock-pool.yaml, fixed: the locks draw on a second pool.
like: go
permits:
  lock_connections: 25
  connections: 25
queues:
  requests: {bufferlen: 1}
nodes:
  load: {out: requests}
  handler:
    threads: 50  # a choice: the server has no bound
    script:
      - each: requests
        do: [acquire: lock_connections, acquire: connections, release: connections, release: lock_connections]
