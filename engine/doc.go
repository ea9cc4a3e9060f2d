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
//	experiment  the records and caches that it reads are brought up to date
//	plan        operators and closures, as the cells described them
//	schedule    the plan cut into blocks, and their replicas placed on hosts
//	job         the session's side: hosts, attempts, errors, events
//	build       a job's closures compiled into a program
//	worker      what runs on every host: replicas, exchanges, rounds and operators
package engine
