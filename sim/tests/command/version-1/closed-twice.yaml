like: go
channels: {done: 0, go: 0, go2: 0, answers: 0}
nodes:
  first: {script: [close: done, send: go]}
  second: {script: [receive: go, close: done, send: go2, receive: answers]}
  third: {script: [receive: go2]}
