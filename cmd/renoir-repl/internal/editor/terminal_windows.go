package editor

import "time"

// stdinReady need never wait: readline reads the console a whole key at a time.
func stdinReady(time.Duration) bool { return false }

func suspend() {}
