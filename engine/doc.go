// Package engine runs the streams that package renoir describes.
//
// A session opens an [Engine] and tells it how to read the cells' closures,
// whom to report to, and which peers it may use. Compiled programs need none of
// that: without an open engine, package renoir runs its jobs in the process.
//
// This package serves packages interp, display and cluster. It is not covered by
// the compatibility promise, and may change in any release. Users need only package renoir.
//
// A job goes through the internal packages in this order:
//
//	plan      operators and closures, as the cells described them
//	schedule  the plan cut into blocks, and their replicas placed on hosts
//	driver    the session's side: the choice of mode, hosts, errors, events
//	native    a job's closures compiled into a program
//	host      a job process, or any other host that is served over a byte stream
//	flow      replicas, exchanges and rounds, on every host
//	operator  what each operator does to a batch
package engine
