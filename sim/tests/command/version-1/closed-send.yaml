# `late` sends after the close, and then waits for an answer that never comes.
like: go
channels: {jobs: 1, closed: 0, answers: 0}
nodes:
  early: {script: [close: jobs, send: closed]}
  late: {script: [receive: closed, send: jobs, receive: answers]}
