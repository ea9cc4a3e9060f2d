package summary

import (
	"reflect"
	"time"
	"unsafe"
)

// A getter is a method of a time or a duration that every replica has. As a
// closure it would be compiled code, which cannot travel and so runs in the session.
type getter struct {
	result reflect.Type
	get    copier
}

func getterOf[Receiver, Result any](method func(Receiver) Result) getter {
	get := func(to, from unsafe.Pointer) { *(*Result)(to) = method(*(*Receiver)(from)) }
	return getter{reflect.TypeFor[Result](), get}
}

var getters = map[reflect.Type]map[string]getter{
	reflect.TypeFor[time.Time](): {
		"Year":      getterOf(time.Time.Year),
		"Month":     getterOf(time.Time.Month),
		"Day":       getterOf(time.Time.Day),
		"YearDay":   getterOf(time.Time.YearDay),
		"Weekday":   getterOf(time.Time.Weekday),
		"Hour":      getterOf(time.Time.Hour),
		"Minute":    getterOf(time.Time.Minute),
		"Second":    getterOf(time.Time.Second),
		"Unix":      getterOf(time.Time.Unix),
		"UnixMilli": getterOf(time.Time.UnixMilli),
		"IsZero":    getterOf(time.Time.IsZero),
		"UTC":       getterOf(time.Time.UTC),
	},
	reflect.TypeFor[time.Duration](): {
		"Hours":        getterOf(time.Duration.Hours),
		"Minutes":      getterOf(time.Duration.Minutes),
		"Seconds":      getterOf(time.Duration.Seconds),
		"Milliseconds": getterOf(time.Duration.Milliseconds),
		"Microseconds": getterOf(time.Duration.Microseconds),
	},
}

// GetterResult returns the result type of a method that a Step can name as its Getter, or else nil.
func GetterResult(receiver reflect.Type, name string) reflect.Type {
	return getters[receiver][name].result
}
