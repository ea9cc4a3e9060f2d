package flow

import (
	"bytes"
	"runtime"
)

// GoroutineID tells the calling goroutine from all others. It takes a microsecond or more.
func GoroutineID() string {
	var trace [40]byte // which starts like "goroutine 7 [running]"
	id, _, _ := bytes.Cut(trace[:runtime.Stack(trace[:], false)], []byte("["))
	return string(id)
}
