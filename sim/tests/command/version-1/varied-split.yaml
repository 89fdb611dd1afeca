system: {bufferlen: 1, queuelimit: 2}
nodes:
  load: {out: jobs, split: jobs, rows: 1}
  east: {in: jobs, after: load}
  west: {in: jobs, after: load}
