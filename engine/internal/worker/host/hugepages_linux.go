package host

import (
	"runtime/debug"
	"syscall"
)

// askForHugePages spares large tables most of their page faults and misses in the address cache.
//
// Many systems give huge pages only where a program asks for them, and Go's runtime never does.
// So this asks for a stretch of the heap and frees it untouched.
// The request stays with the addresses, which the heap fills first.
//
// If the stretch began on a page that had been used, the runtime would clear all of it, which takes a second.
// So it must follow another large allocation, and no collection may free pages between the two.
func askForHugePages() {
	const most = 1 << 30
	var system syscall.Sysinfo_t
	if syscall.Sysinfo(&system) != nil {
		return
	}
	size := min(most, system.Totalram*uint64(system.Unit)/4)
	_ = syscall.Madvise(make([]byte, size), syscall.MADV_HUGEPAGE) // a system without them refuses
	debug.FreeOSMemory()
}
