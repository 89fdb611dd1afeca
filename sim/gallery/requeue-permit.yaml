# A task sends its file round again with its permit in hand. Only a free permit makes room for that file.
# Source: https://github.com/eric-tramel/moraine/issues/215
like: rust
channels:
  work: 1024
  spawned: unbounded
  done: unbounded
permits:
  slots: 8
queues:
  files: {bufferlen: 1}
  owed: {bufferlen: 1}
nodes:
  load: {out: files}
  backfill: {script: {each: files, do: [send: work, send: owed]}}
  dispatcher:
    daemon: true
    script: {each: work, do: [acquire: slots, send: spawned]}
  task:
    daemon: true
    threads: 8
    script:
      - each: spawned
        do:
          choose:
            - [release: slots, send: done]
            - [send: work, release: slots]
  audit: {script: {each: owed, do: {receive: done}}}  # added to the model, so that an unfinished file is a hang
