//go:build unix

package scratch

import (
	"os"
	"syscall"
)

func createLocked(path string) (*os.File, error) {
	file, err := os.Create(path)
	if err == nil {
		tryLock(file) // where locks do not work, no folder ever counts as abandoned
	}
	return file, err
}

func abandoned(lock string) bool {
	file, err := os.OpenFile(lock, os.O_RDWR|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	return tryLock(file)
}

func tryLock(file *os.File) bool {
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
}
