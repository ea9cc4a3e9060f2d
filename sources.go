// Package sources carries the part of this module that a job's program may link, so that an
// installed binary builds jobs with no checkout. It lies at the root, since it needs go.mod and go.sum.
package sources

import "embed"

// ForJobs holds the folders that a job's program may link. A test checks that they import no others.
//
//go:embed go.mod go.sum engine/connector engine/sketch engine/internal/worker internal/common
var ForJobs embed.FS
