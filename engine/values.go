package engine

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/host"
)

// ValueHooks carry what the engine's encoding of values cannot.
type ValueHooks = codec.Hooks

// A ValueVisitor is told what a variable reaches.
type ValueVisitor = codec.Visitor

// WalkValue visits all that can be reached from the variable at an address.
func WalkValue(address reflect.Value, visitor ValueVisitor) { codec.Walk(address, visitor) }

// EncodeValues copies the variables at some addresses, and what they share, for another process with the same types.
func EncodeValues(addresses []reflect.Value, hooks ValueHooks) ([]byte, error) {
	data, _, err := codec.AppendVars(nil, addresses, hooks)
	return data, err
}

// DecodeValues sets variables from what EncodeValues returned.
func DecodeValues(data []byte, addresses []reflect.Value, hooks ValueHooks) error {
	_, err := codec.DecodeVars(data, addresses, hooks)
	return err
}

// LibrarySettings holds what cells may have changed in the standard library, and another process can be given.
type LibrarySettings = host.Settings

// CurrentLibrarySettings returns this process's.
func CurrentLibrarySettings() *LibrarySettings { return host.CurrentSettings() }
