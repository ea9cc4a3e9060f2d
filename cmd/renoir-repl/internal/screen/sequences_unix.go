//go:build unix

package screen

import "os"

func enableSequences(*os.File) bool { return true }
