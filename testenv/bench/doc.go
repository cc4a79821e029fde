// Package bench measures the uhoh binary beside each engine's own tools, on real servers:
//
//	./testenv/test -run '^$' -bench . -benchtime 1x ./testenv/bench
//
// UHOH_BENCH_ROWS changes the size of the table from a million rows.
package bench
