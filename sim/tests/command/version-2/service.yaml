# Every step and arm. `main` never gets the last permit, so `rest` is never started.
like: rust
channels: {meeting: 0, jobs: {capacity: 2, initial: 1}, log: unbounded}
queues: {rows: {bufferlen: 2}}
permits: {slots: 3}
variables: {open: -1}
nodes:
  main: {script: [spawn: task, spawn: task, acquire: {from: slots, count: 4}, start: rest]}
  task: {script: [acquire: {from: slots, count: 4}]}
  rest:
    script:
      - send: {to: rows, rows: 3}
      - flush: rows
      - close: rows
      - {repeat: 2, do: [send: jobs, add: {open: -2}]}
      - set: {open: 5}
      - release: {to: slots, count: 2}
      - wait: [task]
      - repeat: forever
        do:
          - choose: [[break], [stop], []]
          - prefer: [send: meeting, when: open == 1, when: open != 2, when: open < 3, default: []]
          - select: [acquire: slots, when: open <= 4, when: open > 5, when: open >= 6, timeout: []]
  reader:
    daemon: true
    script:
      - {each: rows, do: {send: log}}
      - select: [receive: meeting, end: meeting]
      - receive: jobs
      - close: jobs
  logger: {script: [drain: log]}
