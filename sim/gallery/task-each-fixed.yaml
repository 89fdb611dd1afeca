# task-each.yaml, fixed: another thread collects the results meanwhile.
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
  task: {script: [send: results, release: slots]}
  collect: {in: results}
