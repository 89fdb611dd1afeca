system: {bufferlen: 1, queuelimit: 2}
nodes:
  source: {out: fresh, rows: 2}
  merge:
    in: [fresh, feedback]
    out: feedback
    script:
      - repeat: forever
        do:
          prefer:
            - {receive: feedback, do: {send: feedback}}
            - {receive: fresh, do: {send: feedback}}
            - {end: fresh, do: stop}
