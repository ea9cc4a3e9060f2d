package connector

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
)

// Register lets values of part's type travel to job processes and peers. The type is an [Input] or an [Output],
// or is held by one in an interface, and must be plain data. Its package calls Register in an init
// function; a job's program then links that package if the job uses the type.
func Register(part any) {
	t := reflect.TypeOf(part)
	codec.Registered.Add(t.PkgPath()+"."+t.Name(), t)
}
