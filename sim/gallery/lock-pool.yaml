# A request's lock is a database connection, and its work needs another from the same pool.
# Source: https://github.com/treeverse/lakeFS/issues/1446
like: go
permits:
  connections: 25
queues:
  requests: {bufferlen: 1}
nodes:
  load: {out: requests}
  handler:
    threads: 50  # a choice: the server has no bound
    script:
      - each: requests
        do: [acquire: connections, acquire: connections, release: connections, release: connections]
