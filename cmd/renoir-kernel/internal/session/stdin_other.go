//go:build !linux

package session

// programIsWaiting cannot tell without /proc.
func (*stdin) programIsWaiting() bool { return false }
