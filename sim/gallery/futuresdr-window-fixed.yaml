# futuresdr-window.yaml, fixed: a larger ring.
system: {bufferlen: 1}
queues:
  free: {initial: 8192, queuelimit: 0}
nodes:
  radio: {out: samples, rows: 100000}
  fill:
    in: [samples, free]
    out: ring
    script: {each: samples, do: [receive: free, send: ring]}
  block:
    in: ring
    out: free
    script: {each: {from: ring, rows: 4097}, do: {send: {to: free, rows: 4097}}}
