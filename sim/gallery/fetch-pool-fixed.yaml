# fetch-pool.yaml, fixed: both channels have room for the whole input.
like: go
channels:
  jobs: unbounded
  results: unbounded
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
