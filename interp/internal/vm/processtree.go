package vm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// isRunning reports whether p has been neither waited for nor released. Until then no other process can have its id.
func isRunning(p *os.Process) bool {
	err := p.Signal(syscall.Signal(0))
	if runtime.GOOS == "windows" { // it checks the process, and then refuses the signal
		return errors.Is(err, errors.ErrUnsupported)
	}
	return err == nil
}

// endTrees interrupts processes and their descendants, and kills them after the time that deferred calls get.
func endTrees(roots []*os.Process) {
	if len(roots) == 0 {
		return
	}
	if runtime.GOOS == "windows" {
		for _, p := range roots {
			_ = exec.CommandContext(context.Background(), "taskkill", "/T", "/F", "/PID", strconv.Itoa(p.Pid)).Run()
		}
		return
	}
	all, children := slices.Clone(roots), childrenByParent()
	for i := 0; i < len(all); i++ {
		for _, id := range children[all[i].Pid] {
			child, _ := os.FindProcess(id) // it cannot fail on Unix
			all = append(all, child)
		}
		delete(children, all[i].Pid)
	}
	// Each gets one interrupt, since many programs skip their clean-up on a second.
	slices.SortFunc(all, func(a, b *os.Process) int { return a.Pid - b.Pid })
	all = slices.CompactFunc(all, func(a, b *os.Process) bool { return a.Pid == b.Pid })
	// A signal fails only if its process has ended or is another user's.
	for _, p := range all {
		_ = p.Signal(os.Interrupt)
	}
	time.Sleep(cleanUpTime)
	for _, p := range all {
		_ = p.Kill()
	}
}

// withEnvironment returns the processes whose environment has an entry, with their names. It finds none without /proc.
// Ctrl-C reaches a shell before the session, so its children may be orphans by the time that they are looked for.
func withEnvironment(entry string) map[*os.Process]string {
	found := map[*os.Process]string{}
	paths, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range paths {
		environment, _ := os.ReadFile(path) // it fails for another user's process
		if slices.Contains(strings.Split(string(environment), "\x00"), entry) {
			folder := filepath.Dir(path)
			id, _ := strconv.Atoi(filepath.Base(folder))
			name, _ := os.ReadFile(filepath.Join(folder, "comm"))
			p, _ := os.FindProcess(id) // it cannot fail on Unix
			found[p] = strings.TrimSpace(string(name))
		}
	}
	return found
}

// childrenByParent lists the ids of all processes. A container may lack ps, and macOS lacks /proc.
func childrenByParent() map[int][]int {
	children := map[int][]int{}
	var id, parent int
	if runtime.GOOS != "linux" {
		table, _ := exec.CommandContext(context.Background(), "ps", "-A", "-o", "pid=", "-o", "ppid=").Output()
		for line := range strings.Lines(string(table)) {
			if _, err := fmt.Sscan(line, &id, &parent); err == nil {
				children[parent] = append(children[parent], id)
			}
		}
		return children
	}
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range paths {
		stat, _ := os.ReadFile(path) // "id (name) state parent ...", or nothing if it has ended
		before, _, _ := bytes.Cut(stat, []byte("("))
		after := stat[bytes.LastIndexByte(stat, ')')+1:]
		if _, err := fmt.Sscan(string(before)+string(after), &id, new(string), &parent); err == nil {
			children[parent] = append(children[parent], id)
		}
	}
	return children
}
