package renoir

import (
	"embed"

	"github.com/renoir-go/renoir/internal/reference"
)

// goFiles holds this package's doc comments, for %doc.
//
//go:embed *.go
var goFiles embed.FS

func init() { reference.Register("github.com/renoir-go/renoir/engine/renoir", goFiles) }
