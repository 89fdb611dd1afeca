# A block needs 4,097 samples at once in a ring of 4,096. The free slots are a queue of tokens.
# Source: https://github.com/FutureSDR/FutureSDR/issues/195
system: {bufferlen: 1}
queues:
  free: {initial: 4096, queuelimit: 0}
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
