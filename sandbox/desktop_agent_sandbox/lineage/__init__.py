"""Following a number back to the rows of the files that it came from.

Steps are run again with their code rewritten (`rewriting`), so that `tracer` sees each call and
operator. `rules` and `queries` say what an operation does to rows, as a graph of `cells`. What no
rule covers has no lineage, so an unknown operation can lose rows but cannot give wrong ones.
`outputs` finds a number among what the steps showed, and `account` lays out its rows.
"""

# First, since its import makes `watch` load modules that this package is about to load too.
import duckdb  # noqa: F401
