package files

import "io/fs"

// Serial returns 0, for not known.
func Serial(fs.FileInfo) uint64 { return 0 }
