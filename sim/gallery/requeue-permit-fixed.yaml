# requeue-permit.yaml, fixed: the permit is released before the file goes round.
like: rust
channels:
  work: 1024
  spawned: unbounded
  done: unbounded
  lingering: unbounded  # stands for tasks that hold no permit and are still sending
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
            - [release: slots, send: lingering]
  resend: {in: lingering, out: work, daemon: true}
  audit: {script: {each: owed, do: {receive: done}}}  # added to the model, so that an unfinished file is a hang
