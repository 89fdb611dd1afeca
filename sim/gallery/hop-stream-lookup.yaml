# Rows are joined to their own totals, which come only at the end. A row set holds 10,000.
# Source: https://github.com/apache/hop/issues/3740
system: {bufferlen: 1, queuelimit: 10000}
nodes:
  generate: {out: [main, grouped]}
  total: {in: grouped, out: info, keep: 1/100, hold: all}
  lookup: {in: [main, info], read: join}
