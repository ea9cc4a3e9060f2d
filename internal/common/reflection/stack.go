package reflection

import (
	"fmt"
	"runtime"
)

// Stack returns the goroutine's innermost calls, each as FILE:LINE.
func Stack() (places []string) {
	var stack [128]uintptr
	frames := runtime.CallersFrames(stack[:runtime.Callers(0, stack[:])])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		places = append(places, fmt.Sprint(frame.File, ":", frame.Line))
	}
	return places
}
