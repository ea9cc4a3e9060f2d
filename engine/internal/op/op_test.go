package op

import (
	"os"
	"reflect"
	"regexp"
	"testing"
)

func TestEntriesHaveTheirConstructorsNames(t *testing.T) {
	source, err := os.ReadFile("table.go")
	if err != nil {
		t.Fatal(err)
	}
	rows := regexp.MustCompile(`(\w+) += add\(operator\.(\w+)`).FindAllStringSubmatch(string(source), -1)
	for _, row := range rows {
		if row[1] != row[2] || Interpreted(row[1]) == nil {
			t.Errorf("the entry %s is for %s, or is not found by its name", row[1], row[2])
		}
	}
	if len(rows) != len(byName) || Map.Name() != "Map" {
		t.Errorf("%d rows give %d names, and Map has %q", len(rows), len(byName), Map.Name())
	}
}

func TestLoopsTakeTheOperatorsTypes(t *testing.T) {
	types, names := []reflect.Type{reflect.TypeFor[int](), reflect.TypeFor[string]()}, []string{"A", "B"}
	for _, c := range []struct {
		operator *Operator
		closure  any
		want     string
	}{
		{Map, func(int) string { return "" }, "Map[A,B]"},
		{Map, func(any) string { return "" }, ""},
		{Filter, func(int) bool { return true }, "Map[A,bool]"},
		{FlatMap, func(int) []string { return nil }, "FlatMap[A,B]"},
		{FlatMapEmit, func(int, func(string)) {}, "FlatMapEmit[A,B]"},
		{CombineByKey, func(*int, int) {}, "FoldSlots[A,A]"},
		{Inspect, func(int) {}, ""},
	} {
		if got := c.operator.Loop(types, names, reflect.TypeOf(c.closure)); got != c.want {
			t.Errorf("%s with a %T has the loop %q, not %q", c.operator.Name(), c.closure, got, c.want)
		}
	}
}
