package host

import "syscall"

// dup2 is missing on some of Linux's processors.
func dup2(from, to int) error { return syscall.Dup3(from, to, 0) }
