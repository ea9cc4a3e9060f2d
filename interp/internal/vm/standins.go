package vm

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"reflect"
	"sync"
	"time"
)

// standIns replace the standard functions that would end the process, ignore an interrupt,
// start a goroutine whose panic nobody catches, or tell twin types apart.
var standIns = map[string]any{
	"os.Exit":               exit,
	"log.Fatal":             func(v ...any) { fatal(log.Default(), fmt.Sprint(v...)) },
	"log.Fatalf":            func(format string, v ...any) { fatal(log.Default(), fmt.Sprintf(format, v...)) },
	"log.Fatalln":           func(v ...any) { fatal(log.Default(), fmt.Sprintln(v...)) },
	"(*log.Logger).Fatal":   func(l *log.Logger, v ...any) { fatal(l, fmt.Sprint(v...)) },
	"(*log.Logger).Fatalf":  func(l *log.Logger, format string, v ...any) { fatal(l, fmt.Sprintf(format, v...)) },
	"(*log.Logger).Fatalln": func(l *log.Logger, v ...any) { fatal(l, fmt.Sprintln(v...)) },
	"flag.Parse":            func() { _ = parseFlags(flag.CommandLine, os.Args[1:]) },
	"(*flag.FlagSet).Parse": parseFlags,
	"time.Sleep":            sleep,
	"time.AfterFunc":        func(d time.Duration, f func()) *time.Timer { return time.AfterFunc(d, inTask(f)) },
	"context.AfterFunc": func(ctx context.Context, f func()) func() bool {
		return context.AfterFunc(ctx, inTask(f))
	},
	"(*sync.WaitGroup).Go": func(group *sync.WaitGroup, f func()) { group.Go(asGoroutine(f)) },
	"errors.Is":            errorsIs,
	"errors.As":            errorsAs,
	"reflect.DeepEqual":    deepEqual,
	"reflect.TypeOf":       func(v any) reflect.Type { return reflect.TypeOf(withLatestMethods(v)) },
	"reflect.ValueOf":      func(v any) reflect.Value { return reflect.ValueOf(withLatestMethods(v)) },
	"(reflect.Value).Elem": elemWithLatestMethods,
}

// StandIn returns what cells get instead of the function with this full name, if anything.
func StandIn(name string) (reflect.Value, bool) {
	for _, table := range list(standIns, printStandIns, keyStandIns, lockStandIns, processStandIns, fileStandIns) {
		if fn, ok := table[name]; ok {
			return reflect.ValueOf(fn), true
		}
	}
	return reflect.Value{}, false
}

func fatal(l *log.Logger, message string) {
	l.Print(message)
	exit(1)
}

func parseFlags(flags *flag.FlagSet, arguments []string) error {
	if flags.ErrorHandling() != flag.ExitOnError {
		return flags.Parse(arguments)
	}
	flags.Init(flags.Name(), flag.ContinueOnError)
	defer flags.Init(flags.Name(), flag.ExitOnError)
	err := flags.Parse(arguments)
	if err == flag.ErrHelp { //nolint:errorlint // as package flag compares it
		exit(0)
	}
	if err != nil {
		exit(2)
	}
	return nil
}

func sleep(d time.Duration) {
	wait(reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(time.After(d))})
}

// inTask returns f as a timer's goroutine must call it, to work for the caller's task.
func inTask(f func()) func() {
	forbidRestart("it starts goroutines")
	t := currentTask().forGoroutines()
	return func() { t.Run(f) }
}
