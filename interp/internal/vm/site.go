package vm

import (
	"os"
	"strings"
	"sync"

	"github.com/renoir-go/renoir/interp/internal/catalog"
)

// A Site is a place at which a function may fail.
//
// No code runs after a fatal error, such as concurrent map writes. But Go's crash report shows the goroutine's
// label, which points to the latest site of its innermost frame: goroutine 7 [running] {at: "cell 4:2:6"}.
type Site struct {
	key, text string
	position  catalog.Position
}

// NewSite returns the site at a valid position.
func NewSite(at catalog.Position) Site { return Site{"at", at.String(), at} }

var nowhere = &Site{key: "at"}

// reportSites asks the runtime to put labels in its crash reports.
var reportSites = sync.OnceFunc(func() {
	_ = os.Setenv("GODEBUG", strings.TrimPrefix(os.Getenv("GODEBUG")+",tracebacklabels=1", ","))
})
