package conformance

import (
	"flag"
	"go/ast"
	"go/doc"
	"go/format"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var (
	allExamples = flag.Bool("examples", false,
		"run the Example functions of all the packages listed, not only the first")
	packages = flag.String("packages", "slices,strings,strconv,maps,sort,fmt,errors,time,regexp,container/*,encoding/json", "whose Example functions to run")
)

// TestExamples runs the Example functions that come with the installed toolchain.
// Each must print what its comment says or its compiled form prints, or be refused before it runs.
func TestExamples(t *testing.T) {
	root := goroot(t)
	patterns := strings.Split(*packages, ",")
	if !*allExamples {
		patterns = patterns[:1]
	}
	matched, total := 0, 0
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(filepath.Join(root, "src", pattern, "example*_test.go"))
		for _, path := range paths {
			for _, example := range runnableExamples(t, path) {
				total++
				if runExample(t, filepath.Base(filepath.Dir(path))+".Example"+example.name, example) {
					matched++
				}
			}
		}
	}
	if total == 0 {
		t.Skip("this toolchain comes without its Example functions")
	}
	t.Logf("%d of %d examples match", matched, total)
	if matched*100 < total*95 {
		t.Error("that is less than 95%")
	}
}

type example struct {
	name, source, output string
	unordered            bool
}

func runnableExamples(t *testing.T, path string) []example {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, path, nil, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	if needsExperiment(file) {
		return nil
	}
	file.Name.Name = "main"
	var runnable []example
	for _, e := range doc.Examples(file) {
		if e.Output == "" && !e.EmptyOutput {
			continue
		}
		var source strings.Builder
		if err := format.Node(&source, positions, file); err != nil {
			t.Fatal(err)
		}
		runnable = append(runnable,
			example{e.Name, source.String() + "\nfunc main() { Example" + e.Name + "() }\n", e.Output, e.Unordered})
	}
	return runnable
}

func needsExperiment(file *ast.File) bool {
	return slices.ContainsFunc(file.Comments, func(group *ast.CommentGroup) bool {
		return strings.HasPrefix(group.List[0].Text, "//go:build goexperiment")
	})
}

func runExample(t *testing.T, name string, e example) (matches bool) {
	got, err := interpreted(t, e.source)
	if err != nil && got == "" && strings.Contains(err.Error(), "cannot") {
		t.Logf("%s is refused: %v", name, err)
		return false
	}
	lines := func(text string) string {
		all := strings.Split(strings.TrimSpace(text), "\n")
		if e.unordered {
			slices.Sort(all)
		}
		return strings.Join(all, "\n")
	}
	difference := firstDifference(lines(got), lines(e.output))
	if difference != "" { // the comment may assume its own package's name, or its tests' time zone
		difference = firstDifference(lines(got), lines(compiled(t, e.source)))
	}
	if err != nil || difference != "" {
		t.Errorf("%s: %v\n%s", name, err, difference)
	}
	return err == nil && difference == ""
}
