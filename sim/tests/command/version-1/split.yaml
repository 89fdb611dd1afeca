system: {bufferlen: 1, queuelimit: 2}
nodes:
  load: {out: jobs, split: jobs}
  east: {in: [jobs, extra], after: load}
  west: {in: jobs, after: load}
