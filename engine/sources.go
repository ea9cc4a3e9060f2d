package engine

import "embed"

// jobSources holds the packages that a job's program links, so that an installed
// binary builds jobs with no checkout. A test checks that they import no others.
//
//go:embed internal/worker/batch internal/worker/unpack internal/worker/codec internal/worker/flow internal/worker/host
//go:embed internal/worker/inline internal/worker/leaf internal/worker/operator internal/worker/state internal/worker/wire
//go:embed internal/worker/files/*.go internal/worker/files/csv internal/worker/files/jsonl internal/worker/files/read
//go:embed internal/worker/files/record internal/worker/files/relay internal/worker/files/scalar internal/worker/files/text
var jobSources embed.FS
