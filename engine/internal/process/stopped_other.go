//go:build !linux && !darwin

package process

// stopped reports false where there is no way to tell.
func stopped(int) bool { return false }
