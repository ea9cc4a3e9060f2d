// Package tags reads the struct that is given to Summarize, and checks it against the stream's elements.
package tags

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/summary"
	"github.com/renoir-go/renoir/internal/common/gotype"
	"github.com/renoir-go/renoir/internal/lazy"
	"github.com/renoir-go/renoir/internal/spelling"
)

// A Summary is all that a job needs to know of the struct.
type Summary struct {
	summary.Plan
	// Key and Partial are the types of what the replicas gather.
	Key, Partial reflect.Type
	// Methods are those that the plan's paths call, by index.
	Methods []Method
}

type parser struct {
	Summary
	element     reflect.Type
	methods     Methods
	keys, parts []reflect.Type
}

// Parse returns the summary that a struct describes. An error starts with the name of a field.
func Parse(element, result reflect.Type, methods Methods) (Summary, error) {
	p := &parser{element: element, methods: methods}
	if err := p.fields(result, nil); err != nil {
		return Summary{}, fmt.Errorf("%s.%w", gotype.Name(result), err)
	}
	p.Key, p.Partial = summary.KeyType(p.keys), summary.PartialType(p.parts)
	return p.Summary, nil
}

// fields reads those of the row, or of a struct at an index within it.
func (p *parser) fields(t reflect.Type, index []int) error {
	for f := range t.Fields() {
		f.Index = slices.Concat(index, f.Index)
		if p.holdsColumns(f) {
			if err := p.fields(f.Type, f.Index); err != nil {
				return fmt.Errorf("%s.%w", f.Name, err)
			}
		} else if err := p.field(f); err != nil {
			return fmt.Errorf("%s: %w", f.Name, err)
		}
	}
	return nil
}

// holdsColumns reports whether a field is a struct of further keys and results, and not one key.
func (p *parser) holdsColumns(f reflect.StructField) bool {
	if f.Name == "_" || f.Type.Kind() != reflect.Struct || f.Type == timeType || hasOwnTag(f) {
		return false
	}
	if slices.Contains(p.namesIn(target(p.element)), f.Name) {
		return false
	}
	return f.Anonymous || slices.ContainsFunc(reflect.VisibleFields(f.Type), hasOwnTag)
}

func hasOwnTag(f reflect.StructField) bool { return ownTag().MatchString(string(f.Tag)) }

// ownTag matches a tag that is meant for Summarize, even one that is misspelt or not well formed.
var ownTag = lazy.Regexp(`(?i)(^|\s)(ag|agr|agg\w*|by|group_?by)\s*[:=]`)

func (p *parser) field(f reflect.StructField) error {
	function, isResult := f.Tag.Lookup("agg")
	by, isKey := f.Tag.Lookup("by")
	switch {
	case f.Name == "_" || function == "-":
		return nil
	case isResult && isKey:
		return errors.New("it has both tags, agg and by; a field is either a result or a key")
	case isResult:
		return p.result(f, function)
	case !isKey && hasOwnTag(f):
		return fmt.Errorf("its tag `%s` is not well formed; write it as `agg:\"mean(Price)\"` or `by:\"Price,10\"`",
			f.Tag)
	}
	name, step, hasStep := strings.Cut(by, ",")
	if strings.TrimSpace(name) == "" {
		name = f.Name
	}
	source, err := p.lookUp(name)
	if err != nil && !isKey {
		return fmt.Errorf("it has no agg tag, and so is a key, but %w", err)
	}
	if err != nil {
		return err
	}
	return p.key(f, source, strings.TrimSpace(step), hasStep)
}

func (p *parser) key(f reflect.StructField, source source, step string, hasStep bool) error {
	if err := codec.CheckKey(source.typ); err != nil {
		return err
	}
	if !holds(f.Type, source.typ) || source.nullable && f.Type.Kind() != reflect.Pointer {
		return mustBe(source.declared(), f)
	}
	key, t := summary.Key{Path: source.path, Nullable: source.nullable}, source.typ
	if hasStep {
		if err := setStep(&key, source, step); err != nil {
			return err
		}
	}
	if key.Nullable {
		t = summary.Optional(t)
	}
	p.Outputs = append(p.Outputs, summary.Output{Field: f.Index, Function: summary.Copy, From: len(p.Keys)})
	p.Keys, p.keys = append(p.Keys, key), append(p.keys, t)
	return nil
}

func setStep(key *summary.Key, source source, step string) error {
	var err error
	var wanted string
	switch t := source.typ; {
	case t == timeType || t == durationType:
		var d time.Duration
		d, err = time.ParseDuration(step)
		key.WholeStep, wanted = int64(d), "a duration, such as 5m or 24h,"
	case isFloat(t):
		key.FloatStep, err = strconv.ParseFloat(step, 64)
		wanted = "a number"
	case isInteger(t):
		key.WholeStep, err = strconv.ParseInt(step, 10, 64)
		wanted = "a whole number"
	default:
		return fmt.Errorf("only numbers and times can be rounded to a step; %s is %s", source.name, gotype.Name(t))
	}
	if err != nil || !(key.WholeStep > 0 || key.FloatStep > 0) || math.IsInf(key.FloatStep, 0) {
		return fmt.Errorf("the step of %s must be %s above zero, not %q", source.name, wanted, step)
	}
	return nil
}

var (
	functions = strings.Fields("count distinct sum mean std min max first last median quantile")
	// otherNames are those by which SQL and pandas know the functions.
	otherNames = map[string]string{
		"avg": "mean", "average": "mean",
		"stddev": "std", "nunique": "distinct", "size": "count", "percentile": "quantile",
	}
	callForm = lazy.Regexp(`^\s*(\w+)\s*(?:\((.*)\))?\s*$`)
)

func (p *parser) result(f reflect.StructField, tag string) error {
	match := callForm().FindStringSubmatch(tag)
	if match == nil {
		return fmt.Errorf("the tag agg:%q must name a function of a field, as in agg:\"mean(Price)\"", tag)
	}
	function := strings.ToLower(match[1])
	if !slices.Contains(functions, function) {
		meant := spelling.Nearest(function, functions)
		if known := otherNames[function]; known != "" {
			meant = []string{known}
		}
		return fmt.Errorf("there is no function %s%s", match[1], suggestion(meant, functions))
	}
	output := summary.Output{Field: f.Index, Fraction: 0.5}
	name, fraction, hasFraction := strings.Cut(match[2], ",")
	name = strings.TrimSpace(name)
	switch {
	case function == "quantile":
		var err error
		output.Fraction, err = strconv.ParseFloat(strings.TrimSpace(fraction), 64)
		if err != nil || !(output.Fraction >= 0 && output.Fraction <= 1) {
			return fmt.Errorf("quantile takes a field and a fraction from 0 to 1, as in quantile(Price, 0.95), not %s",
				tag)
		}
	case hasFraction:
		return fmt.Errorf("%s takes one field, not %s", function, match[2])
	case function == "count" && (name == "" || name == "*"):
		output.Function = summary.Count
		return p.add(f, output, summary.Rows, source{}, intType)
	}
	if name == "" {
		return fmt.Errorf("%s takes a field, as in agg:\"%[1]s(Price)\"", function)
	}
	source, err := p.lookUp(name)
	if err != nil {
		return err
	}
	return p.apply(f, output, function, source)
}

func (p *parser) apply(f reflect.StructField, output summary.Output, function string, source source) error {
	t, natural := source.typ, source.typ
	var kind summary.Kind
	wanted, fits := "numbers", isInteger(t) || isFloat(t)
	switch function {
	case "count":
		output.Function, kind, natural, fits = summary.Count, summary.Present, intType, true
	case "distinct":
		output.Function, kind, natural = summary.Distinct, summary.Values, intType
		wanted, fits = "values that can be keys", codec.CheckKey(t) == nil
	case "sum", "mean":
		output.Function, kind, natural = sumOrMean(function, t, f.Type)
		wanted, fits = "numbers or bools", fits || t.Kind() == reflect.Bool
	case "std":
		output.Function, kind, natural = summary.Deviation, summary.Spread, fractional(t, f.Type)
	case "median", "quantile":
		output.Function, kind, natural = summary.Quantile, summary.Numbers, fractional(t, f.Type)
	case "min", "max":
		output.Function = summary.Pick
		kind = map[string]summary.Kind{"min": summary.Least, "max": summary.Greatest}[function]
		wanted, fits = "numbers, strings, bools or times", fits || IsOrdered(t) || t.Kind() == reflect.Bool
	default:
		output.Function = summary.Pick
		kind = map[string]summary.Kind{"first": summary.Earliest, "last": summary.Latest}[function]
		fits = true
	}
	if !fits {
		return fmt.Errorf("%s takes %s; %s is %s", function, wanted, source.name, gotype.Name(t))
	}
	return p.add(f, output, kind, source, natural)
}

// sumOrMean returns how to find one of values of type t for a field, and the type that it has.
func sumOrMean(function string, t, field reflect.Type) (summary.Function, summary.Kind, reflect.Type) {
	kind := summary.IntegerSum
	if isFloat(t) {
		kind = summary.FloatSum
	}
	switch {
	case function == "mean":
		return summary.Mean, kind, fractional(t, field)
	case t.Kind() == reflect.Bool:
		return summary.Sum, kind, intType
	case wraps(t) && wraps(target(field)):
		return summary.Checksum, kind, t
	}
	return summary.Sum, kind, t
}

// add gives an output its part, which it may share with others.
func (p *parser) add(
	f reflect.StructField, output summary.Output, kind summary.Kind, from source, natural reflect.Type,
) error {
	if !holds(f.Type, natural) {
		return mustBe(natural, f)
	}
	output.From = slices.IndexFunc(p.Parts, func(part summary.Part) bool {
		return part.Kind == kind && slices.Equal(part.Path, from.path)
	})
	if output.From < 0 {
		output.From = len(p.Parts)
		p.Parts = append(p.Parts, summary.Part{Kind: kind, Path: from.path})
		p.parts = append(p.parts, kind.Type(from.typ))
	}
	p.Outputs = append(p.Outputs, output)
	return nil
}

func mustBe(wanted reflect.Type, f reflect.StructField) error {
	return fmt.Errorf("its type must be %s, not %s", gotype.Name(wanted), gotype.Name(f.Type))
}

// suggestion names what may have been meant, or else all that there is.
func suggestion(meant, all []string) string {
	if len(meant) > 0 {
		return "; did you mean " + strings.Join(meant, " or ") + "?"
	}
	const most = 30
	if len(all) > most {
		all = append(all[:most:most], "...")
	}
	return "; there is " + strings.Join(all, ", ")
}
