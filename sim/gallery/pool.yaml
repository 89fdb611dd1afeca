# `main` hands out every job before it reads a result, so both channels and all the workers fill up.
# Source: a common idiom, not one report.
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
      - drain: results
  worker: {in: jobs, out: results, threads: 64}
queues:
  input: {bufferlen: 1}
