package connector

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
)

// Register lets values of part's type travel to job processes and peers. The type is an [Input] or an [Output],
// or is held by one in an interface, and must be plain data. Its package calls Register in an init
// function; a job's program then links that package if the job uses the type.
// No program can link a type of package main, such as a cell's, and so that stays in the session.
func Register(part any) {
	if t := codec.NamedPart(reflect.TypeOf(part)); t != nil && t.PkgPath() != "main" {
		codec.Registered.Add(t.PkgPath()+"."+t.Name(), t)
	}
}
