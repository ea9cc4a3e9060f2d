package cluster_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// BenchmarkScale shuffles among many peers of two cores, and reports the most that any host needed.
func BenchmarkScale(b *testing.B) {
	for _, count := range []int{2, 4, 16} {
		b.Run(fmt.Sprint(count, "-peers"), func(b *testing.B) {
			var names []string
			for i := range count {
				names = append(names, fmt.Sprint("p", i))
			}
			keyFile, peers := startCluster(b, names...)
			s := joinSession(b, "native", keyFile, peers)
			s.run(`type Pair struct{ Key, Value int }
				func shuffle(n int) int { return renoir.Range(0, n).Map(func(n int) Pair { return Pair{n, n} }).Shuffle().Count() }
				shuffle(0)`).want("0")
			started := time.Now()
			s.run("shuffle(0)").want("0")
			empty := time.Since(started)

			jobMemory := watchChildren(peers)
			for b.Loop() {
				s.run("shuffle(%d)", 4_000_000*(count+1)).want(fmt.Sprint(4_000_000 * (count + 1)))
			}
			var peerMemory, peerConnections float64
			for _, p := range peers {
				peerMemory = max(peerMemory, peakMegabytes(p.pid()))
				peerConnections = max(peerConnections, connections(p.pid()))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(empty.Milliseconds()), "ms/empty-job")
			b.ReportMetric(connections(s.pid()), "session-connections")
			b.ReportMetric(peakMegabytes(s.pid()), "session-MB")
			b.ReportMetric(peerConnections, "peer-connections")
			b.ReportMetric(peerMemory, "peer-MB")
			b.ReportMetric(jobMemory(), "job-MB")
		})
	}
}

var peakMemory = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

func peakMegabytes(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	match := peakMemory.FindSubmatch(status)
	if match == nil {
		return 0
	}
	kibibytes, _ := strconv.Atoi(string(match[1]))
	return float64(kibibytes * 1024 / 1e6)
}

// watchChildren samples the peers' job processes until its result is called, which returns their peak memory.
func watchChildren(peers []peer) func() float64 {
	result := make(chan float64)
	go func() {
		for peak := 0.0; ; {
			select {
			case result <- peak:
				return
			case <-time.After(50 * time.Millisecond):
			}
			for _, p := range peers {
				for _, child := range children(p.pid()) {
					peak = max(peak, peakMegabytes(child))
				}
			}
		}
	}()
	return func() float64 { return <-result }
}

// children leaves out one that has not yet started its own program, and so shows its parent's memory.
func children(parent int) (pids []int) {
	program := func(pid int) string { path, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid)); return path }
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(text)) {
			if pid, _ := strconv.Atoi(field); program(pid) != program(parent) {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

// connections counts a process's established TCP connections.
func connections(pid int) (count float64) {
	var sockets []string
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(descriptor)
		sockets = append(sockets, target)
	}
	table, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/tcp", pid))
	for row := range strings.Lines(string(table)) {
		const state, inode, established = 3, 9, "01"
		fields := strings.Fields(row)
		if fields[state] == established && slices.Contains(sockets, "socket:["+fields[inode]+"]") {
			count++
		}
	}
	return count
}
