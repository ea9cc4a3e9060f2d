package vm

import (
	"errors"
	"sync"
)

// lockStandIns fail the cell where the runtime would end the process. Running a cell twice is enough for that.
// Each tries to take the lock in a way that cannot succeed while its caller holds it.
var lockStandIns = map[string]any{
	"(*sync.Mutex).Unlock": func(m *sync.Mutex) {
		requireLocked(m)
		m.Unlock()
	},
	"(*sync.RWMutex).Unlock": func(m *sync.RWMutex) {
		if m.TryRLock() {
			m.RUnlock()
			fatalError("sync: Unlock of unlocked RWMutex")
		}
		m.Unlock()
	},
	"(*sync.RWMutex).RUnlock": func(m *sync.RWMutex) {
		if m.TryLock() {
			m.Unlock()
			fatalError("sync: RUnlock of unlocked RWMutex")
		}
		m.RUnlock()
	},
	"(*sync.Cond).Wait": func(c *sync.Cond) {
		if m, ok := c.L.(*sync.Mutex); ok {
			requireLocked(m)
		}
		c.Wait()
	},
}

func requireLocked(m *sync.Mutex) {
	if m.TryLock() {
		m.Unlock()
		fatalError("sync: unlock of unlocked mutex")
	}
}

func fatalError(message string) {
	panic(&Panic{Value: errors.New("fatal error: " + message), fatal: true})
}
