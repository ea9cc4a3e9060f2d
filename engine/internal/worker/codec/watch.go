package codec

import (
	"hash/crc32"
	"reflect"
)

// Watch returns a function that lists, by their places, the variables through which anything has been written since.
func Watch(variables []reflect.Value) (changed func() []int) {
	before := make([]uint32, len(variables))
	for i, v := range variables {
		before[i] = checksum(v)
	}
	return func() (places []int) {
		for i, v := range variables {
			if checksum(v) != before[i] {
				places = append(places, i)
			}
		}
		return places
	}
}

// checksum covers all that a variable leads to, short of functions. It is 0 if that cannot be copied.
func checksum(variable reflect.Value) uint32 {
	isFunc := func(v reflect.Value) (int, bool) { return 0, v.Kind() == reflect.Func }
	data, _, err := AppendVars(nil, []reflect.Value{variable}, Hooks{Types: Local, Extern: isFunc})
	if err != nil {
		return 0
	}
	return crc32.ChecksumIEEE(data)
}
