package record

import (
	"bufio"
	"bytes"
	"cmp"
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
	"github.com/renoir-go/renoir/internal/common/oserror"
	"github.com/renoir-go/renoir/internal/replace"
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

// A Round is what a file holds of one.
type Round struct {
	State   reflect.Value
	Took    time.Duration
	Metrics map[string]float64
}

// Save writes a line for each round from 0. An earlier file is replaced only by a complete one.
func Save(path string, loop Saved, round func(int) (Round, error)) error {
	path = files.ExpandHome(path)
	if err := replace.MakeFolder(path); err != nil {
		return err
	}
	return replace.With(path, func(out io.Writer) error { return loop.write(out, round) })
}

func (loop *Saved) write(out io.Writer, round func(int) (Round, error)) error {
	e := encoder{objects: map[reflect.Type]reflect.Type{}}
	for number := range loop.Rounds + 1 {
		r, err := round(number)
		if err != nil {
			return err
		}
		l := line{
			Round: &number, Seconds: json.Number(fmt.Sprintf("%.9f", r.Took.Seconds())), State: e.plain(r.State, 0),
		}
		if len(r.Metrics) > 0 {
			l.Metrics = e.plain(reflect.ValueOf(r.Metrics), 0)
		}
		if number == 0 {
			l.Version, l.Max, l.Type = version, &loop.Max, shape(r.State.Type(), nil)
		}
		if number == loop.Rounds {
			l.Stop = loop.Stop
		}
		text, err := json.Marshal(l)
		if err := cmp.Or(e.err, err); err != nil {
			return fmt.Errorf("in round %d, %w", number, err)
		}
		if _, err := out.Write(append(swap(text, numbersToWords), '\n')); err != nil {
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
	Round   *int        `json:"round"`
	Seconds json.Number `json:"seconds"`
	State   any         `json:"state"`
	Metrics any         `json:"metrics,omitempty"`
	Version int         `json:"renoir_loop,omitempty"`
	Max     *int        `json:"max,omitempty"`
	Type    string      `json:"type,omitempty"`
	Stop    string      `json:"stop,omitempty"`
}

var stops = []string{"condition", "max", "interrupted", "failed"}

var errCutShort = errors.New("it is cut short")

// Load calls round for each state in a file, from round 0.
func Load(path string, t reflect.Type, round func(Round) error) (loop Saved, err error) {
	file, err := os.Open(files.ExpandHome(path))
	if err != nil {
		return loop, oserror.Cause(err)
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
			return loop, oserror.Cause(err)
		case loop.Rounds < 0:
			return loop, errors.New("it is empty")
		case loop.Stop == "":
			return loop, fmt.Errorf("%w after round %d", errCutShort, loop.Rounds)
		default:
			return loop, nil
		}
	}
}

func (loop *Saved) read(text []byte, t reflect.Type, round func(Round) error) error {
	l := line{Max: &loop.Max}
	decoder := json.NewDecoder(bytes.NewReader(swap(text, wordsToNumbers)))
	decoder.UseNumber()
	err, first := decoder.Decode(&l), loop.Rounds < 0
	unclosed := !bytes.HasSuffix(bytes.TrimSpace(text), []byte("}")) || errors.Is(err, io.ErrUnexpectedEOF)
	switch {
	case l.Version > version:
		return fmt.Errorf("it has version %d of the format, and this release reads up to version %d: use a newer one",
			l.Version, version)
	case err != nil && text[0] == '{' && unclosed:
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
	}
	r := Round{State: reflect.New(t).Elem()}
	if err := cmp.Or(fill(r.State, l.State), fill(reflect.ValueOf(&r.Metrics).Elem(), l.Metrics)); err != nil {
		return fmt.Errorf("it is damaged: %w", err)
	}
	loop.Rounds, loop.Stop = loop.Rounds+1, l.Stop
	seconds, _ := l.Seconds.Float64() // without it, the round took no time
	r.Took = time.Duration(seconds*float64(time.Second) + 0.5)
	return round(r)
}
