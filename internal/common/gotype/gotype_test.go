package gotype

import (
	"reflect"
	"testing"
)

func TestAModuleWithoutADotIsNotStandard(t *testing.T) {
	for path, want := range map[string]bool{
		"time": true, "net/netip": true, "internal/sync": true, "sync": true,
		"": false, "main": false, "command-line-arguments": false, "golang.org/x/text": false,
		"shop": false, "shop/orders": false, "syn": false,
	} {
		if got := isStandardBeside(path, []string{"shop", "syn", ""}); got != want {
			t.Errorf("%q is standard: got %v, want %v", path, got, want)
		}
	}
}

// spelled stands for a type of a package that this test does not have.
type spelled struct {
	reflect.Type
	text string
}

func (s spelled) String() string { return s.text }

func TestNameDropsOnlyPackageMain(t *testing.T) {
	got := Name(spelled{text: "map[main.Key]main.Pair[domain.Row,interface {}]"})
	if want := "map[Key]Pair[domain.Row,any]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
