package vm

// A watcher is told which functions a task calls.
type watcher struct{ entering func(*Code) }

// Watch has entering called before each function's first call, from now on, by any goroutine of the calling one's task.
// It may be called for later calls too. A later Watch takes this one's place.
func Watch(entering func(*Code)) (stop func()) {
	task := currentTask()
	task.watcher.Store(&watcher{entering})
	task.draining.Store(false)
	return func() { task.watcher.Store(nil) }
}

// tellWatcher tells t's watcher, if it has one, that code is about to run.
func (t *Task) tellWatcher(code *Code) {
	w := t.watcher.Load()
	if w != nil && code.announcedTo.Load() != w {
		w.entering(code)
		code.announcedTo.Store(w)
	}
}
