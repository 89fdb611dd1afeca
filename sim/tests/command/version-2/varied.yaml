system: {bufferlen: 10, queuelimit: 100}
nodes:
  load: {out: [left, right], rows: 50}
  merge: {in: [left, right]}
