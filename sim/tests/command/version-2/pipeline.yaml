# Every key of a pipeline. The hang is that of `lookup`.
name: every key
system: {bufferlen: 2, queuelimit: 4, bytelimit: 4096, rowbytes: 16, fair: true}
queues:
  grouped: {groups: [1, 3], bufferlen: 3, queuelimit: 6}
  lossy: {drops: true, initial: 1, bytelimit: 64, rowbytes: 8, fair: false}
nodes:
  load: {out: [probe, build], rows: 9, dataset: loans}
  lookup: {in: [probe, build], read: join, passes: largest, out: jobs, split: jobs}
  east: {in: jobs, threads: 3, skip: 1, keep: 2/3, most: 7, copies: 2, hold: 1, out: grouped}
  west: {in: jobs, keep: any, hold: all, write: round-robin, chunk: 2, out: [left, lossy]}
  chain: {in: [grouped, left], read: concat, write: any, out: [up, down]}
  pair: {in: [up, lossy], read: zip, after: load}
  merge: {in: [down, outside], read: sorted}
