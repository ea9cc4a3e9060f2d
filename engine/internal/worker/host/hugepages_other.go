//go:build !linux

package host

func askForHugePages() {}
