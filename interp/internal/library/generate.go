//go:build !go1.27

package library

// A newer toolchain would list symbols that GoVersion lacks.
//go:generate go run ./gensymbols symbols_standard.go standardTables std
