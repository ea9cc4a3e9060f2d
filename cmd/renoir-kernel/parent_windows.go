package main

import "syscall"

// awaitExit returns true when Jupyter's process has ended, and false if it
// cannot be watched. On Windows Jupyter passes a handle, not a process id.
func awaitExit(handle int) bool {
	event, err := syscall.WaitForSingleObject(syscall.Handle(handle), syscall.INFINITE)
	return err == nil && event == syscall.WAIT_OBJECT_0
}
