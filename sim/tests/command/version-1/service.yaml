# A reader holds its lock while it waits for a second reader, who is in line behind a writer.
like: go
channels: {go: 0, done: 0}
permits: {table: 4}
nodes:
  reader: {script: [acquire: table, spawn: writer, spawn: writer, send: go, receive: done, release: table]}
  writer: {script: [acquire: {from: table, count: 4}, release: {to: table, count: 4}]}
  helper: {script: [receive: go, acquire: table, release: table, send: done]}
