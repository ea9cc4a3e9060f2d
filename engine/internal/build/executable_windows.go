package build

import "os"

func writeExecutable(path string, program []byte) error { return os.WriteFile(path, program, 0o700) }
