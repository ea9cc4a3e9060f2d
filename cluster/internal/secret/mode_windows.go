package secret

import "io/fs"

// openToOthers cannot tell, since files here have access lists in the place of modes.
func openToOthers(fs.FileInfo) bool { return false }
