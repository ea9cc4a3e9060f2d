package linkage

import "reflect"

// Parts lists t and the types of all that a value of it can lead to, short of
// interfaces, funcs and channels.
func Parts(t reflect.Type) []reflect.Type {
	parts, seen := []reflect.Type{t}, map[reflect.Type]bool{t: true}
	add := func(part reflect.Type) {
		if !seen[part] {
			parts, seen[part] = append(parts, part), true
		}
	}
	for i := 0; i < len(parts); i++ {
		switch t := parts[i]; t.Kind() {
		case reflect.Map:
			add(t.Key())
			add(t.Elem())
		case reflect.Pointer, reflect.Slice, reflect.Array:
			add(t.Elem())
		case reflect.Struct:
			for field := range t.Fields() {
				add(field.Type)
			}
		}
	}
	return parts
}
