package library

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// A stale table would hide a new operator from cells.
func TestProductSymbolsAreUpToDate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "symbols.go")
	generate := exec.CommandContext(t.Context(), "go", "run", "./gensymbols",
		path, "productTables", RenoirPath, "../../../engine/connector/...", DisplayPath)
	if output, err := generate.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile("symbols_product.go")
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(bytes.ReplaceAll(got, []byte("\r\n"), []byte("\n")), want) {
		t.Error("symbols_product.go is stale: run go generate ./interp/internal/library")
	}
}
