// Package errors holds the generic members of the standard package of that name, for the interpreter.
package errors

import "errors"

func AsType[E error](err error) (target E, found bool) {
	found = errors.As(err, any(&target))
	return target, found
}
