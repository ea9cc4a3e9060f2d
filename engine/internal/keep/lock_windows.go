package keep

import (
	"errors"
	"io/fs"
	"os"
)

// lockFile relies on Windows not letting a file be removed while Go has it open.
func lockFile(path string) (*os.File, error) {
	_ = os.Remove(path)
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		err = errLocked
	}
	return file, err
}
