package conformance

import (
	"errors"
	"flag"
	"go/build"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var wholeSuite = flag.Bool("suite", false, "run all the programs of GOROOT/test that cells can stand for, not a few")

// sample holds the programs that need what little else does.
var sample = []string{
	"blank.go", "nilptr2.go", "print.go", "recover2.go", "slicecap.go", "typeparam/nested.go",
	"fixedbugs/issue23545.go", "fixedbugs/issue29190.go", "fixedbugs/issue37975.go",
	"fixedbugs/issue4585.go", "fixedbugs/issue72844.go", "fixedbugs/issue73476.go",
}

// leftOut holds the programs that would take too long, and one that needs its variables at low addresses.
var leftOut = []string{
	"abi/fibish.go", "abi/fibish_closure.go", "abi/uglyfib.go", "copy.go", "divmod.go",
	"ken/divconst.go", "ken/modconst.go", "fixedbugs/issue13169.go", "fixedbugs/issue16249.go",
	"fixedbugs/issue19078.go", "fixedbugs/issue39541.go", "fixedbugs/issue59680.go",
	"nilptr.go",
}

var (
	// outOfScope matches the imports of programs that test the runtime, or use the network or other processes.
	outOfScope = regexp.MustCompile(`^"(runtime|net|os/exec|syscall|internal|C)["/]`)
	// documentedRefusal matches the errors for what the programs need of that which docs/cells.md lists as refused.
	documentedRefusal = regexp.MustCompile(`cannot import "testing"|cannot call Offsetof`)
)

// TestCompilersSuite runs the compiler's own tests, which come with the installed toolchain, each in a process.
// A program must succeed and print what its .out file holds, or nothing if it has none.
func TestCompilersSuite(t *testing.T) {
	root := filepath.Join(goroot(t), "test")
	if _, err := os.Stat(root); err != nil {
		t.Skip("this toolchain comes without GOROOT/test")
	}
	names := sample
	if *wholeSuite {
		names = suitePrograms(t, root)
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			checkSuiteProgram(t, filepath.Join(root, name))
		})
	}
}

func checkSuiteProgram(t *testing.T, path string) {
	want, err := os.ReadFile(strings.TrimSuffix(path, ".go") + ".out")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	got, err := interpretedApart(t, path)
	if err != nil && documentedRefusal.Match(got) {
		t.Skipf("refused: %s", got)
	}
	if difference := firstDifference(string(got), string(want)); err != nil || difference != "" {
		t.Errorf("%v\n%s", err, difference)
	}
}

// suitePrograms lists the files under root that are one whole program, to be run as it is on this system.
func suitePrograms(t *testing.T, root string) (names []string) {
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(name, ".dir") { // the parts of one program
			return fs.SkipDir
		}
		if strings.HasSuffix(name, ".go") && !slices.Contains(leftOut, name) &&
			isInScope(t, filepath.Join(root, name)) {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func isInScope(t *testing.T, path string) bool {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if !strings.HasPrefix(string(text), "// run\n") {
		return false
	}
	if applies, _ := build.Default.MatchFile(filepath.Split(path)); !applies {
		return false
	}
	file, err := parser.ParseFile(token.NewFileSet(), path, text, parser.ImportsOnly)
	if err != nil {
		t.Fatal(err)
	}
	for _, spec := range file.Imports {
		if outOfScope.MatchString(spec.Path.Value) {
			return false
		}
	}
	return true
}
