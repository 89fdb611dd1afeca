# Each takes its second lock in a select.
like: go
channels: {cancel: 0}
permits: {a: 1, b: 1}
nodes:
  east:
    script: [acquire: a, select: [{acquire: b, do: {release: b}}, receive: cancel], release: a]
  west:
    script: [acquire: b, select: [{acquire: a, do: {release: a}}, receive: cancel], release: b]
