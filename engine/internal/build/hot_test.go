package build

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/renoir-go/renoir/internal/gotool"
)

// A function starts on a cache line if its loops are aligned, and otherwise only half of the time.
func TestLoopsAreAligned(t *testing.T) {
	if _, err := gotool.Path(); err != nil || runtime.GOARCH != "amd64" {
		t.Skip("aligning loops takes a compiler for amd64")
	}
	const copies, kinds = 6, 5
	source := `package main
import ("reflect"; "runtime")
type T struct{}
var functions []any
func main() {
	for _, f := range functions {
		if pc := reflect.ValueOf(f).Pointer(); pc%64 != 0 { print(runtime.FuncForPC(pc).Name(), " ") }
	}
	print(len(functions))
}`
	for i := range copies {
		source += strings.NewReplacer("#", strconv.Itoa(i), "LOOP", "(n int) int { for n > 1 { n /= 2 }; return n }").
			Replace(`
func plain#LOOP
func (T) byValue#LOOP
func (*T) byPointer#LOOP
//go:noinline
func literals#() (func() any, any) { defer func() {}(); return func() any { return func LOOP }, func LOOP }
func init() { outer, second := literals#(); functions = append(functions, plain#, T.byValue#, (*T).byPointer#, outer(), second) }`)
	}
	hot := hotProfile([]byte(source))
	work := t.TempDir()
	files := gotool.Files{"main.go": []byte(source), "go.mod": []byte("module hot\n\ngo 1.26.0\n"), profileName: hot}
	if err := files.Write(work); err != nil {
		t.Fatal(err)
	}
	if _, err := runGo(t.Context(), work, settings(Here, false), buildArguments()...); err != nil {
		t.Fatal(err)
	}
	output, err := exec.Command(filepath.Join(work, outputName)).CombinedOutput()
	if err != nil || string(output) != strconv.Itoa(copies*kinds) {
		t.Errorf("these are not aligned, of so many: %s (%v)", output, err)
	}
}
