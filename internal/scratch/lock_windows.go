package scratch

import "os"

// Windows does not let a file be removed while Go has it open.

func createLocked(path string) (*os.File, error) { return os.Create(path) }

func abandoned(lock string) bool { return os.Remove(lock) == nil }
