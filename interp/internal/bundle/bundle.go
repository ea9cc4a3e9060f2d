// Package bundle is the code side of how closures travel. From the text of
// cells it puts together one ordinary Go file that holds all that a job's
// closures reach, and a factory for each closure:
//
//	func renoir_closure3() (any, []any) {
//		var k = *new(int)
//		return func(n int) int { return n * k }, renoir_list{&k}
//	}
//
// The same file is analysed (package effects), compiled for native jobs, and
// interpreted where there is no compiler. Its text depends on code alone, so
// that builds and analyses can be kept for as long as the code is unchanged.
package bundle

import (
	"context"
	"fmt"
	"reflect"
	"sync"

	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/interp/internal/bundle/effects"
	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/program"
	"github.com/renoir-go/renoir/interp/internal/realtype"
)

// code is a session's linkage.Code.
type code struct {
	program *program.Program

	mutex   sync.Mutex
	answers map[string][]effects.Answer // by question and text
	sources map[string][]byte           // texts as the compiler needs them, by text
}

// maxRemembered bounds each of the caches.
const maxRemembered = 256

// New returns the engine's view of a program's code.
func New(p *program.Program) linkage.Code {
	return &code{program: p, answers: map[string][]effects.Answer{}, sources: map[string][]byte{}}
}

func (c *code) NewLinker() linkage.Linker { return newLinker(c) }

// Load interprets a bundle's source as the only cell of a program of its own.
func (c *code) Load(source linkage.Source) (linkage.Table, error) {
	text := fmt.Sprintf("%s\nvar renoir_factories, renoir_globals, renoir_types = %s()\n",
		source.Text, linkage.TableFunc)
	loaded := program.New(program.Options{})
	cell := &catalog.Source{File: linkage.SourceFile, Line: 1, Text: text, Origins: source.Lines}
	if err := loaded.Run(context.Background(), cell); err != nil {
		return linkage.Table{}, fmt.Errorf("interpreting a job's code: %w", err)
	}
	value := func(name string) any { return loaded.Catalog().Lookup(name).Address.Elem().Interface() }
	return linkage.Table{
		Factories: value("renoir_factories").([]func() (any, []any)),
		Globals:   value("renoir_globals").([]any),
		Types:     value("renoir_types").([]any),
	}, nil
}

func (c *code) analyze(text []byte, q linkage.Question) ([]effects.Answer, error) {
	return remember(c, c.answers, fmt.Sprintf("%v%s", q, text), func() ([]effects.Answer, error) {
		file, err := checkFile(text)
		if err != nil {
			return nil, err
		}
		built, err := effects.Build(file.fset, file.syntax, file.pkg, file.info)
		if err != nil {
			return nil, err
		}
		return built.Analyze(q), nil
	})
}

func (c *code) compilable(text []byte) ([]byte, error) {
	return remember(c, c.sources, string(text), func() ([]byte, error) {
		file, err := checkFile(text)
		if err != nil {
			return nil, err
		}
		return file.withUses(text), nil
	})
}

// remember returns a cache's value for key, computing it if need be. A fault in
// the computation is an error, so that the job can still run in the session.
func remember[T any](c *code, cache map[string]T, key string, compute func() (T, error)) (value T, err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if known, ok := cache[key]; ok {
		return known, nil
	}
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal error: %v", fault)
		}
	}()
	value, err = compute()
	if err == nil {
		if len(cache) >= maxRemembered {
			clear(cache)
		}
		cache[key] = value
	}
	return value, err
}

func (*code) Methods(t reflect.Type) map[string]reflect.Value { return realtype.FuncsOf(t) }
