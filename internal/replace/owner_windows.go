package replace

import (
	"io/fs"
	"os"
)

// copyOwner does nothing: a new file inherits its rights from its folder.
func copyOwner(*os.File, fs.FileInfo) error { return nil }
