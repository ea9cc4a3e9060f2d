package engine_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/interp"
)

func liveHeap() uint64 {
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return memory.HeapAlloc
}

func TestResetFreesVariables(t *testing.T) {
	const size = 256 << 20
	for name, job := range map[string]string{
		"cache": "kept := renoir.Range(0, 9).Map(func(n int) int { return n }).Cache()",
		"loop": `states, _ := renoir.Range(0, 9).Replay(2, 0, func(s *renoir.Stream, _ *int) *renoir.Stream { return s },
			func(*int, int) {}, func(*int, int) {}, func(*int) bool { return true })
			states.Count()`,
	} {
		t.Run(name, func(t *testing.T) {
			s := startSession(t, interp.Config{Mode: engine.Interpret, Cores: 2})
			before := liveHeap()
			s.run(fmt.Sprintf("large := make([]byte, %d)\n%s", size, job))
			s.run("%reset")
			deadline := time.Now().Add(20 * time.Second)
			for ; liveHeap() > before+size/2; time.Sleep(10 * time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatal("the variable is still in memory")
				}
			}
		})
	}
}
