# Each item gets a task, with 32 alive at most. No result is read until the last task is over.
# Source: a common idiom, not one report.
like: go
channels: {results: 500}
permits: {slots: 32}
queues:
  input: {bufferlen: 1}
nodes:
  load: {out: input}
  main:
    script:
      - {each: input, do: [acquire: slots, spawn: task]}
      - wait: task
      - close: results
      - drain: results
  task: {script: [send: results, release: slots]}
