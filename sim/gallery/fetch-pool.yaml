# Twenty workers fetch packages. Their results wait unread until the last download is queued.
# Source: https://github.com/nix-community/vgo2nix/issues/16
like: go
channels:
  jobs: 100
  results: 100
queues:
  input: {bufferlen: 1}
nodes:
  load: {out: input}
  main:
    script:
      - {each: input, do: {send: jobs}}
      - close: jobs
      - drain: results
  worker: {in: jobs, out: results, threads: 20}
