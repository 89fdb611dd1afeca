# A part is handed to an uploader under a mutex, which every uploader takes before its next part.
# Source: https://github.com/treeverse/lakeFS/issues/1390
like: go
channels:
  uploads: 0
permits:
  state: 1
queues:
  parts: {bufferlen: 1}
nodes:
  load: {out: parts}
  writer:
    script:
      - {each: parts, do: [acquire: state, send: uploads, release: state]}
      - close: uploads
      - wait: uploader
  uploader:
    threads: 10
    script: {each: uploads, do: [acquire: state, release: state]}
