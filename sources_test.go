package sources

import (
	"io/fs"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

const module = "github.com/renoir-go/renoir/"

// linked lists all that some of this module's packages import, directly or not.
func linked(t *testing.T, folders ...string) (all []*packages.Package) {
	t.Helper()
	for i := range folders {
		folders[i] = module + folders[i]
	}
	mode := packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedModule
	roots, err := packages.Load(&packages.Config{Mode: mode, Context: t.Context()}, folders...)
	if err != nil || len(roots) == 0 || packages.PrintErrors(roots) > 0 {
		t.Fatal("cannot load ", folders, ": ", err)
	}
	return slices.Collect(packages.Postorder(roots))
}

func TestJobsLinkOnlyEmbeddedFolders(t *testing.T) {
	for _, pkg := range linked(t, "engine/internal/worker/...", "engine/connector/...", "internal/common/...") {
		folder, ours := strings.CutPrefix(pkg.PkgPath, module)
		if _, err := fs.Stat(ForJobs, folder); ours && err != nil {
			t.Errorf("a job's program would need %s", folder)
		}
	}
}

func TestWorkerHoldsOnlyWhatJobsLink(t *testing.T) {
	const worker = "engine/internal/worker/"
	used := linked(t, worker+"host", worker+"operator", worker+"leaf/...", worker+"format/...", worker+"files/...")
	for _, pkg := range linked(t, worker+"...") {
		if !slices.ContainsFunc(used, func(other *packages.Package) bool { return other.PkgPath == pkg.PkgPath }) {
			t.Errorf("no job links %s, so it belongs elsewhere", pkg.PkgPath)
		}
	}
}

func TestJobsOnTextNeedNoModuleAndNothingHeavy(t *testing.T) {
	// Each of these would add a tenth of a second or more to every build.
	heavy := []string{"net", "net/http", "crypto/tls", "go/types", "os/exec", "text/template"}
	const worker = "engine/internal/worker/"
	folders := []string{"host", "operator", "leaf/...", "format/lines", "format/csv", "format/jsonl"}
	for i := range folders {
		folders[i] = worker + folders[i]
	}
	for _, pkg := range linked(t, folders...) {
		if pkg.Module != nil && !pkg.Module.Main || slices.Contains(heavy, pkg.PkgPath) {
			t.Errorf("every such job would link %s", pkg.PkgPath)
		}
	}
}
