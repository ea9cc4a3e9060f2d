// Package engine runs the streams that package renoir describes.
//
// A session opens an [Engine] and tells it how to read the cells' closures,
// whom to report to, and which peers it may use. Compiled programs need none of
// that: without an open engine, package renoir runs its jobs in the process.
//
// This package serves packages interp, display and cluster. It is not covered by
// the compatibility promise, and may change in any release. Users need only package renoir.
// docs/architecture.md lists the internal packages.
package engine
