package engine

import "embed"

// jobSources holds the packages that a job's program links, so that an installed
// binary builds jobs with no checkout. A test checks that they import no others.
//
//go:embed internal/batch internal/capture/unpack internal/codec internal/flow internal/host
//go:embed internal/inline internal/leaf internal/operator internal/wire
//go:embed internal/files/*.go internal/files/csv internal/files/jsonl internal/files/read
//go:embed internal/files/record internal/files/relay internal/files/scalar internal/files/text
var jobSources embed.FS
