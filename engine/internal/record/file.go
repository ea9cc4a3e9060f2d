package record

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/write"
)

// version is that of the format, which docs/experiments.md describes. Load must go on reading every earlier one.
const version = 1

// A Saved loop is what a file holds.
type Saved struct {
	Max  int
	Stop string
	// Rounds counts those after round 0, which is the initial state.
	Rounds int
}

// Save writes a line for each round from 0. An earlier file is replaced only by a complete one.
func Save(path string, loop Saved, round func(int) (reflect.Value, time.Duration, error)) error {
	return write.Replace(path, func(out io.Writer) error { return loop.write(out, round) })
}

func (loop *Saved) write(out io.Writer, round func(int) (reflect.Value, time.Duration, error)) error {
	var e encoder
	for number := 0; number <= loop.Rounds; number++ {
		state, took, err := round(number)
		if err != nil {
			return err
		}
		e.text = fmt.Appendf(e.text[:0], `{"round":%d,"seconds":%.9f,"state":`, number, took.Seconds())
		if e.value(state, 0); e.err != nil {
			return fmt.Errorf("in round %d, %w", number, e.err)
		}
		if number == 0 {
			e.text = fmt.Appendf(e.text, `,"renoir_loop":%d,"max":%d,"type":`, version, loop.Max)
			e.quoted(shape(state.Type(), nil))
		}
		if number == loop.Rounds {
			e.text = fmt.Appendf(e.text, `,"stop":%q`, loop.Stop)
		}
		if _, err := out.Write(append(e.text, "}\n"...)); err != nil {
			return err
		}
	}
	return nil
}

// shape spells a type's structure without its names, which may change between sessions.
func shape(t reflect.Type, within []reflect.Type) string {
	if depth := slices.Index(within, t); depth >= 0 {
		return fmt.Sprint("#", depth)
	}
	within = append(slices.Clip(within), t)
	switch {
	case isOpaque(t):
		return t.String()
	case t.Kind() == reflect.Struct:
		var fields []string
		for field := range t.Fields() {
			fields = append(fields, field.Name+" "+shape(field.Type, within))
		}
		return "struct{" + strings.Join(fields, "; ") + "}"
	case t.Kind() == reflect.Pointer:
		return "*" + shape(t.Elem(), within)
	case t.Kind() == reflect.Slice:
		return "[]" + shape(t.Elem(), within)
	case t.Kind() == reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), shape(t.Elem(), within))
	case t.Kind() == reflect.Map:
		return "map[" + shape(t.Key(), within) + "]" + shape(t.Elem(), within)
	}
	return t.Kind().String()
}

type line struct {
	Round   *int
	Seconds float64
	State   any
	Version int `json:"renoir_loop"`
	Max     int
	Type    string
	Stop    string
}

var stops = []string{"condition", "max", "interrupted", "failed"}

var errCutShort = errors.New("it is cut short")

// Load calls round for each state in a file, from round 0.
func Load(path string, t reflect.Type, round func(reflect.Value, time.Duration) error) (loop Saved, err error) {
	file, err := os.Open(files.ExpandHome(path))
	if err != nil {
		return loop, files.Cause(err)
	}
	defer file.Close()
	in := bufio.NewReader(file)
	if mark, _ := in.Peek(3); string(mark) == "\ufeff" {
		_, _ = in.Discard(3)
	}
	loop.Rounds = -1
	for number := 1; ; number++ {
		text, err := in.ReadBytes('\n')
		if len(bytes.TrimSpace(text)) > 0 {
			if err := loop.read(text, t, round); err != nil {
				return loop, fmt.Errorf("line %d: %w", number, err)
			}
		}
		switch {
		case err == nil:
		case !errors.Is(err, io.EOF):
			return loop, files.Cause(err)
		case loop.Rounds < 0:
			return loop, errors.New("it is empty")
		case loop.Stop == "":
			return loop, fmt.Errorf("%w after round %d", errCutShort, loop.Rounds)
		default:
			return loop, nil
		}
	}
}

func (loop *Saved) read(text []byte, t reflect.Type, round func(reflect.Value, time.Duration) error) error {
	var l line
	decoder := json.NewDecoder(bytes.NewReader(quoteSpecialNumbers(text)))
	decoder.UseNumber()
	err, first := decoder.Decode(&l), loop.Rounds < 0
	switch {
	case l.Version > version:
		return fmt.Errorf("it has version %d of the format, and this release reads up to version %d: use a newer one", l.Version, version)
	case err != nil && text[0] == '{' && (!bytes.HasSuffix(bytes.TrimSpace(text), []byte("}")) || errors.Is(err, io.ErrUnexpectedEOF)):
		return errCutShort
	case first && l.Version <= 0 && (err == nil || !bytes.Contains(text, []byte(`"renoir_loop"`))):
		return errors.New("it is not a loop that Save has written")
	case err != nil:
		return fmt.Errorf("it is damaged: %w", err)
	case decoder.More():
		return errors.New("it is damaged: more follows the round on the same line")
	case l.Stop != "" && !slices.Contains(stops, l.Stop):
		return fmt.Errorf("it is damaged: stop is %q, and not one of %s", l.Stop, strings.Join(stops, ", "))
	case first && l.Type != shape(t, nil):
		return fmt.Errorf("it holds states of another type, %s, and not %s", l.Type, shape(t, nil))
	case l.Round == nil || *l.Round != loop.Rounds+1 || loop.Stop != "":
		return fmt.Errorf("it is damaged: this is not round %d of the same loop", loop.Rounds+1)
	case first:
		loop.Max = l.Max
	}
	state := reflect.New(t).Elem()
	if err := fill(state, l.State); err != nil {
		return fmt.Errorf("it is damaged: %w", err)
	}
	loop.Rounds, loop.Stop = loop.Rounds+1, l.Stop
	return round(state, time.Duration(l.Seconds*float64(time.Second)+0.5))
}
