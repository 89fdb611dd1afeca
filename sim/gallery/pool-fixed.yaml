# pool.yaml, fixed: another thread reads the results.
like: go
channels:
  jobs: 100
  results: 100
nodes:
  load: {out: input}
  main:
    script:
      - {each: input, do: {send: jobs}}
      - close: jobs
  worker: {in: jobs, out: results, threads: 64}
  collect: {in: results}
queues:
  input: {bufferlen: 1}
