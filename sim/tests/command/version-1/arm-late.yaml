# The run ends before the arm of `m` has joined the line.
like: go
channels: {a: 1, b: 0}
permits: {p: 1, q: 2}
variables: {v: 0}
nodes:
  m: {script: [send: a, send: b, select: [acquire: p, send: a], prefer: [receive: b, acquire: p], acquire: q]}
  n: {script: [receive: a, receive: b, acquire: p, select: [timeout: [], acquire: q], when: v > 0], threads: 1, daemon: true}
  t: {script: [select: [send: a, timeout: []], acquire: p, {repeat: 3, do: [add: {v: 1}]}]}
