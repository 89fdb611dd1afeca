# safe: a token bucket that a ticker fills to the brim
like: go
channels: {jobs: CAPACITY}
variables: {tokens: COUNT}
queues: {input: {}}
nodes:
  load: {out: input, rows: ROWS}
  feed: {script: [{each: input, do: {send: jobs}}, close: jobs]}
  work: {threads: THREADS, script: {each: jobs, do: [when: tokens > 0, add: {tokens: -1}]}}
  tick: {daemon: true, script: {repeat: forever, do: {set: {tokens: COUNT}}}}
---
# safe: a token bucket that a ticker fills one at a time
like: go
channels: {jobs: CAPACITY}
variables: {tokens: 0}
queues: {input: {}}
nodes:
  load: {out: input, rows: ROWS}
  feed: {script: [{each: input, do: {send: jobs}}, close: jobs]}
  work: {threads: THREADS, script: {each: jobs, do: [when: tokens > 0, add: {tokens: -1}]}}
  tick: {daemon: true, script: {repeat: forever, do: {select: [{when: tokens < COUNT, do: {add: {tokens: 1}}}, default: []]}}}
---
# safe: credits that a ticker adds without a cap
like: rust
channels: {jobs: CAPACITY}
variables: {credits: 0}
nodes:
  load: {out: jobs, rows: ROWS}
  work: {threads: THREADS, script: {each: jobs, do: [when: credits >= 2, add: {credits: -2}]}}
  tick: {daemon: true, script: {repeat: forever, do: {select: [timeout: [add: {credits: COUNT}]]}}}
---
# safe: a token bucket under a mutex, whose users sleep and retry
like: rust
channels: {jobs: CAPACITY}
permits: {mu: 1}
variables: {tokens: COUNT}
nodes:
  load: {out: jobs, rows: ROWS}
  work:
    threads: THREADS
    script:
      each: jobs
      do:
        repeat: forever
        do:
          - acquire: mu
          - select: [{when: tokens > 0, do: [add: {tokens: -1}, release: mu, break]}, default: [release: mu]]
  tick: {daemon: true, script: {repeat: forever, do: [acquire: mu, set: {tokens: COUNT}, release: mu]}}
---
# safe: a window of requests that a ticker resets
like: rust
channels: {jobs: CAPACITY}
variables: {used: 0}
nodes:
  load: {out: jobs, rows: ROWS}
  work: {threads: THREADS, script: {each: jobs, do: [when: used < COUNT, add: {used: 1}]}}
  tick: {daemon: true, script: {repeat: forever, do: {set: {used: 0}}}}
---
# hangs: a token bucket that is refilled only once
like: rust
channels: {jobs: CAPACITY}
variables: {tokens: COUNT}
nodes:
  load: {out: jobs}
  work: {threads: THREADS, script: {each: jobs, do: [when: tokens > 0, add: {tokens: -1}]}}
  tick: {script: {set: {tokens: COUNT}}}
---
# safe: a rate limit as a channel of ticks
like: go
channels: {jobs: CAPACITY, ticks: COUNT}
nodes:
  load: {out: jobs, rows: ROWS}
  work: {threads: THREADS, script: {each: jobs, do: {receive: ticks}}}
  tick: {daemon: true, script: {repeat: forever, do: {select: [send: ticks, default: []]}}}
---
# safe: a ticker that a flag stops
like: go
channels: {jobs: CAPACITY}
variables: {tokens: 0, done: 0}
nodes:
  load: {out: jobs, rows: ROWS}
  work: {threads: THREADS, script: {each: jobs, do: [when: tokens > 0, add: {tokens: -1}]}}
  main: {script: [wait: work, set: {done: 1}]}
  tick: {script: {repeat: forever, do: {select: [{when: done == 1, do: break}, timeout: [set: {tokens: COUNT}]]}}}
---
# safe: a gate that a daemon shuts and opens
like: rust
channels: {jobs: CAPACITY}
variables: {paused: 0}
nodes:
  load: {out: jobs, rows: ROWS}
  work: {threads: THREADS, script: {each: jobs, do: {when: paused == 0}}}
  pause: {daemon: true, script: {repeat: forever, do: [set: {paused: 1}, set: {paused: 0}]}}
---
# safe: a bounded buffer with a condition variable
permits: {mu: 1}
variables: {items: 0, closed: 0}
queues: {input: {}}
nodes:
  load: {out: input, rows: ROWS}
  put:
    script:
      - each: input
        do:
          - acquire: mu
          - {repeat: forever, do: {select: [{when: items < CAPACITY, do: break}, default: [release: mu, when: items < CAPACITY, acquire: mu]]}}
          - add: {items: 1}
          - release: mu
      - set: {closed: 1}
  get:
    threads: THREADS
    script:
      repeat: forever
      do:
        - acquire: mu
        - prefer:
            - {when: items > 0, do: [add: {items: -1}, release: mu]}
            - {when: closed == 1, do: [release: mu, stop]}
            - default: [release: mu, select: [when: items > 0, when: closed == 1]]
---
# safe: a pool of connections with a condition variable
like: rust
channels: {jobs: CAPACITY}
permits: {mu: 1}
variables: {free: COUNT}
nodes:
  load: {out: jobs, rows: ROWS}
  work:
    threads: THREADS
    script:
      each: jobs
      do:
        - acquire: mu
        - {repeat: forever, do: {select: [{when: free > 0, do: break}, default: [release: mu, when: free > 0, acquire: mu]]}}
        - add: {free: -1}
        - release: mu
        - acquire: mu
        - add: {free: 1}
        - release: mu
---
# safe: a condition variable that counts its waiters and signals one
like: go
channels: {jobs: CAPACITY, signal: unbounded}
permits: {mu: 1}
variables: {free: COUNT, waiters: 0}
nodes:
  load: {out: jobs, rows: ROWS}
  work:
    threads: THREADS
    script:
      each: jobs
      do:
        - acquire: mu
        - {repeat: forever, do: {select: [{when: free > 0, do: break}, default: [add: {waiters: 1}, release: mu, receive: signal, acquire: mu]]}}
        - add: {free: -1}
        - release: mu
        - acquire: mu
        - add: {free: 1}
        - select: [{when: waiters > 0, do: [add: {waiters: -1}, send: signal]}, default: []]
        - release: mu
---
# safe: a condition variable that announces the start to all
permits: {mu: 1}
variables: {ready: 0}
nodes:
  work:
    threads: THREADS
    script:
      - acquire: mu
      - {repeat: forever, do: {select: [{when: ready == 1, do: break}, default: [release: mu, when: ready == 1, acquire: mu]]}}
      - release: mu
  main: {script: [acquire: mu, set: {ready: 1}, release: mu, wait: work]}
---
# hangs: a wait for a condition with its mutex held
permits: {mu: 1}
variables: {items: 0}
nodes:
  put: {threads: THREADS, script: [acquire: mu, add: {items: 1}, release: mu]}
  get: {threads: THREADS, script: [acquire: mu, when: items > 0, add: {items: -1}, release: mu]}
---
# hangs: a signal that is lost if nobody waits yet
like: go
channels: {signal: 0}
permits: {mu: 1}
variables: {ready: 0}
nodes:
  work: {threads: THREADS, script: [acquire: mu, select: [{when: ready == 1, do: {release: mu}}, default: [release: mu, receive: signal]]]}
  main: {script: [acquire: mu, set: {ready: 1}, release: mu, {repeat: THREADS, do: {select: [send: signal, default: []]}}]}
---
# safe: a barrier
variables: {arrived: 0}
nodes:
  work: {threads: THREADS, script: [add: {arrived: 1}, when: arrived >= THREADS]}
---
# safe: a wait group of tasks
like: go
channels: {results: CAPACITY}
variables: {pending: 0}
queues: {input: {}}
nodes:
  load: {out: input, rows: ROWS}
  main: {script: [{each: input, do: [add: {pending: 1}, spawn: task]}, when: pending == 0, close: results]}
  task: {script: [send: results, add: {pending: -1}]}
  save: {script: {drain: results}}
---
# safe: a read-write lock with a writer in the background
permits: {rw: 1000}
queues: {input: {}}
nodes:
  load: {out: input, rows: ROWS}
  reader: {threads: THREADS, script: {each: input, do: [acquire: rw, release: rw]}}
  writer: {daemon: true, script: {repeat: forever, do: [acquire: {from: rw, count: 1000}, release: {to: rw, count: 1000}]}}
---
# safe: a cache whose readers write on a miss
like: rust
channels: {jobs: CAPACITY}
permits: {rw: 1000}
nodes:
  load: {out: jobs, rows: ROWS}
  work:
    threads: THREADS
    script: {each: jobs, do: [acquire: rw, release: rw, choose: [[], [acquire: {from: rw, count: 1000}, release: {to: rw, count: 1000}]]]}
---
# hangs: a read lock that is taken twice
permits: {rw: 1000}
queues: {input: {}}
nodes:
  load: {out: input, rows: ROWS}
  reader: {threads: THREADS, script: {each: input, do: [acquire: rw, acquire: rw, release: rw, release: rw]}}
  writer: {daemon: true, script: {repeat: forever, do: [acquire: {from: rw, count: 1000}, release: {to: rw, count: 1000}]}}
---
# safe: a pool on queues whose results have no limit
system: {bufferlen: BUFFER, queuelimit: LIMIT}
queues: {results: {queuelimit: 0}}
nodes:
  load: {out: input, rows: ROWS}
  main: {script: [{each: input, do: {send: jobs}}, close: jobs, drain: results]}
  work: {in: jobs, out: results, threads: THREADS}
---
# hangs: a pool on queues whose results are read last
system: {bufferlen: BUFFER, queuelimit: LIMIT}
nodes:
  load: {out: input}
  main: {script: [{each: input, do: {send: jobs}}, close: jobs, drain: results]}
  work: {in: jobs, out: results, threads: THREADS}
---
# safe: a pool on queues with a collector
system: {bufferlen: BUFFER, queuelimit: LIMIT}
queues: {input: {}, jobs: {}, results: {}, errors: {}}
nodes:
  load: {out: input, rows: ROWS}
  main: {script: [{each: input, do: {send: jobs}}, close: jobs, wait: collect]}
  work: {threads: THREADS, script: {each: jobs, do: {choose: [[send: results], [send: errors], []]}}}
  collect: {script: {repeat: forever, do: {prefer: [receive: errors, receive: results]}}}
---
# safe: a script on one branch of a zip
system: {bufferlen: BUFFER, queuelimit: LIMIT}
nodes:
  load: {out: [kept, raw], rows: ROWS}
  clean: {in: raw, out: cleaned, threads: 3}
  mark: {script: [{each: cleaned, do: [send: marked, choose: [[send: errors], []]]}, close: marked, close: errors]}
  pair: {in: [kept, marked], read: zip}
  log: {in: errors}
---
# safe: a script that sends batches to a zip
system: {bufferlen: BUFFER, queuelimit: LIMIT}
nodes:
  load: {out: [kept, raw], rows: ROWS}
  batch: {script: {each: {from: raw, rows: BUFFER}, do: [send: {to: scored, rows: BUFFER}, flush: scored]}}
  pair: {in: [kept, scored], read: zip}
---
# safe: a zip that a script does, with no care for a longer input
system: {bufferlen: BUFFER, queuelimit: LIMIT}
nodes:
  load: {out: [kept, raw], rows: ROWS}
  clean: {in: raw, out: cleaned, threads: 3}
  pair: {script: {each: kept, do: [receive: cleaned, send: pairs]}}
  save: {in: pairs}
---
# hangs: a script that filters one branch of a zip
system: {bufferlen: BUFFER, queuelimit: LIMIT}
nodes:
  load: {out: [kept, raw]}
  sift: {script: {each: raw, do: {choose: [[send: good], [send: bad]]}}}
  pair: {in: [kept, good], read: zip}
  log: {in: bad}
---
# hangs: a total that a script joins back
system: {bufferlen: BUFFER, queuelimit: LIMIT}
nodes:
  load: {out: [loans, copy]}
  total: {script: [drain: copy, send: totals]}
  share: {script: [receive: totals, {each: loans, do: {send: shares}}]}
  save: {in: shares, threads: THREADS}
---
# safe: a total that a script joins back, with room for the rows
system: {bufferlen: BUFFER, queuelimit: LIMIT}
queues: {loans: {queuelimit: 0}}
nodes:
  load: {out: [raw, copy], rows: ROWS}
  clean: {in: raw, out: loans, threads: THREADS}
  total: {script: [drain: copy, send: totals]}
  share: {script: [receive: totals, {each: loans, do: {send: shares}}]}
  save: {in: shares}
---
# safe: a script that takes the first rows and closes its input
system: {bufferlen: BUFFER, queuelimit: LIMIT}
nodes:
  load: {out: [all, raw], rows: ROWS}
  clean: {in: raw, out: cleaned, threads: THREADS}
  head: {script: [{repeat: COUNT, do: [receive: cleaned, send: sample]}, close: cleaned]}
  save: {in: [all, sample]}
---
# safe: requests that each wait for their reply
like: go
channels: {jobs: CAPACITY, requests: 0, replies: 0}
nodes:
  load: {out: jobs, rows: ROWS}
  client: {threads: THREADS, script: {each: jobs, do: [send: requests, receive: replies]}}
  server: {daemon: true, script: {each: requests, do: {send: replies}}}
---
# safe: a batcher that flushes on a timer
like: go
channels: {events: CAPACITY, batches: 1}
variables: {held: 0}
nodes:
  load: {out: events, rows: ROWS}
  batch:
    script:
      - repeat: forever
        do:
          select:
            - {receive: events, do: [add: {held: 1}, select: [{when: held >= COUNT, do: [send: batches, set: {held: 0}]}, default: []]]}
            - timeout: [send: batches, set: {held: 0}]
            - {end: events, do: break}
      - close: batches
  save: {threads: THREADS, script: {drain: batches}}
---
# safe: a circuit breaker that a daemon resets
like: rust
channels: {jobs: CAPACITY}
variables: {failures: 0}
nodes:
  load: {out: jobs, rows: ROWS}
  work: {threads: THREADS, script: {each: jobs, do: [when: failures < COUNT, choose: [[set: {failures: 0}], [add: {failures: 1}]]]}}
  reset: {daemon: true, script: {repeat: forever, do: [when: failures >= COUNT, set: {failures: 0}]}}
---
# safe: a semaphore that one stage takes and the next gives back
like: rust
channels: {jobs: CAPACITY, results: CAPACITY}
permits: {slots: COUNT}
queues: {input: {}}
nodes:
  load: {out: input, rows: ROWS}
  admit: {script: {each: input, do: [acquire: slots, send: jobs]}}
  work: {in: jobs, out: results, threads: THREADS}
  save: {script: {each: results, do: {release: slots}}}
