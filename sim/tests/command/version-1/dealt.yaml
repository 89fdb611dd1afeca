system: {bufferlen: 1, queuelimit: 2}
queues:
  parts.east: {bufferlen: 1, queuelimit: 5}
nodes:
  load: {out: [parts, jobs], split: [parts, jobs], rows: 30}
  east: {in: [jobs, parts], after: load}
  west: {in: [jobs, parts], after: load}
