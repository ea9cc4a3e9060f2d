// Package bench times cells beside baselines: the same functions in plain Go, on as many goroutines
// as there are cores, and everyday jobs in DuckDB.
//
//	READERS_PYTHON=$(.ci/install-readers) go test -run '^$' -bench . ./bench
//
// A benchmark runs the two in turn, checks that they agree, and reports the ratio of their median times.
package bench
