package conformance

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var (
	duration  = flag.Duration("for", 0, "how long to go on with random programs after the first few")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first random program")
	keepIn    = flag.String("keep", "", "a folder in which to keep the random programs that fail")
)

func TestCorpus(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.go")
	if len(paths) == 0 {
		t.Fatal("the corpus is missing")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			source, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			requireAgreement(t, string(source), string(source))
		})
	}
}

func TestRandomPrograms(t *testing.T) {
	const quick = 6
	seed := *firstSeed
	for end := time.Now().Add(*duration); seed < *firstSeed+quick || time.Now().Before(end); seed++ {
		cells := Generate(seed)
		source := "package main\n\n" + strings.Join(cells, "\n")
		if seed%2 == 0 {
			cells = []string{source}
		}
		if !t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { requireAgreement(t, source, cells...) }) &&
			*keepIn != "" {
			err := os.WriteFile(filepath.Join(*keepIn, fmt.Sprint("seed", seed, ".go")), []byte(source), 0o600)
			if err != nil {
				t.Error(err)
			}
		}
	}
	t.Logf("compared %d programs", seed-*firstSeed)
}
