package vm

import (
	"reflect"
	"runtime"
	"slices"
	"time"
)

// wait is a blocking select that an interrupt ends.
func wait(cases ...reflect.SelectCase) (chosen int, received reflect.Value, ok bool) {
	forbidRestart("it waits")
	interrupt := reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(currentTask().done)}
	chosen, received, ok = reflect.Select(append(cases, interrupt))
	if chosen == len(cases) {
		runtime.Goexit()
	}
	return chosen, received, ok
}

// Send returns func(channel, element).
func Send(channel reflect.Type) reflect.Value {
	return operation(list(channel, channel.Elem()), nil, func(in []reflect.Value) []reflect.Value {
		if !in[0].TrySend(in[1]) {
			wait(reflect.SelectCase{Dir: reflect.SelectSend, Chan: in[0], Send: in[1]})
		}
		return nil
	})
}

// Receive returns func(channel) element, or with commaOK func(channel) (element, bool).
func Receive(channel reflect.Type, commaOK bool) reflect.Value {
	out := list(channel.Elem())
	if commaOK {
		out = append(out, boolType)
	}
	return operation(list(channel), out, func(in []reflect.Value) []reflect.Value {
		if commaOK {
			noteDraining(in[0])
		}
		received, ok := in[0].TryRecv()
		if !received.IsValid() {
			_, received, ok = wait(reflect.SelectCase{Dir: reflect.SelectRecv, Chan: in[0]})
		}
		return list(received, reflect.ValueOf(ok))[:len(out)]
	})
}

// noteDraining records a receive for Task.IsDraining. It leaves out timers' channels, which no cell feeds.
func noteDraining(channel reflect.Value) {
	if channel.Type() != reflect.TypeFor[<-chan time.Time]() {
		currentTask().draining.Store(true)
	}
}

// A Case is one communication of a select statement.
type Case struct {
	Channel reflect.Type
	Sends   bool
}

// Select returns a func of each case's channel and, if it sends, its value. The func returns the number
// of the case chosen (-1 for default), whether it received, and a value for each case that receives.
func Select(cases []Case, blocking bool) reflect.Value {
	var in []reflect.Type
	out := list(intType, boolType)
	for _, c := range cases {
		in = append(in, c.Channel)
		if c.Sends {
			in = append(in, c.Channel.Elem())
		} else {
			out = append(out, c.Channel.Elem())
		}
	}
	return operation(in, out, func(arguments []reflect.Value) []reflect.Value {
		selected := selectCases(cases, arguments)
		chosen, received, ok := choose(selected, blocking)
		if ok {
			noteDraining(selected[chosen].Chan)
		}
		results := list(reflect.ValueOf(chosen), reflect.ValueOf(ok))
		for i, c := range cases {
			if !c.Sends && i == chosen {
				results = append(results, received)
			} else if !c.Sends {
				results = append(results, reflect.Zero(c.Channel.Elem()))
			}
		}
		return results
	})
}

func selectCases(cases []Case, arguments []reflect.Value) []reflect.SelectCase {
	selected := make([]reflect.SelectCase, len(cases))
	for i, c := range cases {
		if c.Sends {
			selected[i] = reflect.SelectCase{Dir: reflect.SelectSend, Chan: arguments[0], Send: arguments[1]}
			arguments = arguments[2:]
		} else {
			selected[i] = reflect.SelectCase{Dir: reflect.SelectRecv, Chan: arguments[0]}
			arguments = arguments[1:]
		}
	}
	return selected
}

func choose(cases []reflect.SelectCase, blocking bool) (chosen int, received reflect.Value, ok bool) {
	if blocking {
		return wait(cases...)
	}
	chosen, received, ok = reflect.Select(slices.Insert(cases, 0, reflect.SelectCase{Dir: reflect.SelectDefault}))
	return chosen - 1, received, ok
}

// MakeChannel returns func(size int) channel.
func MakeChannel(channel reflect.Type) reflect.Value {
	both := reflect.ChanOf(reflect.BothDir, channel.Elem())
	return operation(list(intType), list(channel), func(in []reflect.Value) []reflect.Value {
		if in[0].Int() < 0 {
			panic(runtimeError("makechan: size out of range"))
		}
		return list(reflect.MakeChan(both, int(in[0].Int())).Convert(channel))
	})
}
