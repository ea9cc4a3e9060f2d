package rowtype

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
)

// A lister walks a struct and the structs inside it.
type lister struct {
	tag     string
	flatten bool
	outer   []reflect.Type
}

// A member is one field of a struct, and the Fields that it stands for.
type member struct {
	goName   string
	embedded bool
	fields   []Field
}

// list returns the fields inside parent, with names that leave out the parent's.
func (l lister) list(parent Field) []Field {
	t := Target(parent.Type)
	if t != parent.Type {
		parent.via, parent.offset = append(slices.Clip(parent.via), hop{offset: parent.offset, target: t}), 0
		parent.embeddedPointer = parent.embeddedPointer || parent.depth > 0
	}
	l.outer = append(slices.Clip(l.outer), t)
	var members []member
	for sf := range t.Fields() {
		if sf.Name != "_" && sf.Tag.Get(l.tag) != "-" {
			members = append(members, l.member(parent, sf))
		}
	}
	return qualified(members)
}

func (l lister) member(parent Field, sf reflect.StructField) member {
	name, options := parseTag(sf.Tag.Get(l.tag), l.flatten)
	tagged := name != ""
	name = cmp.Or(name, sf.Name)
	if len(name) >= 2 && name[0] == '\'' && name[len(name)-1] == '\'' && !l.flatten {
		name = name[1 : len(name)-1]
	}
	f := Field{
		Name: name, Plain: name, GoName: sf.Name, Type: sf.Type, Options: options, Tagged: tagged,
		via: parent.via, offset: parent.offset + sf.Offset, depth: parent.depth + 1,
		embeddedPointer: parent.embeddedPointer,
	}
	opens := IsStruct(sf.Type) && !slices.Contains(l.outer, Target(sf.Type)) &&
		(!l.flatten || sf.Type.Kind() == reflect.Struct)
	m := member{goName: sf.Name, embedded: opens && sf.Anonymous && name == sf.Name, fields: []Field{f}}
	switch {
	case m.embedded:
		m.fields = l.list(f)
	case opens && l.flatten:
		m.fields = l.list(f)
		for i := range m.fields {
			inner := &m.fields[i]
			inner.Name, inner.Plain, inner.GoName = name+"."+inner.Name, name+"."+inner.Plain, sf.Name+"."+inner.GoName
		}
	}
	return m
}

// parseTag splits a tag into a name and options. A name may hold commas: in
// a flat table as it is, and otherwise in single quotes, which are left on.
func parseTag(tag string, flat bool) (name string, options []string) {
	if flat {
		name, isPath := strings.CutSuffix(strings.TrimSuffix(tag, ",omitempty"), ",file")
		if isPath {
			return name, []string{"file"}
		}
		return name, nil
	}
	quoted := ""
	if end := strings.LastIndexByte(tag, '\''); end > 0 && tag[0] == '\'' {
		quoted, tag = tag[:end+1], tag[end+1:]
	}
	parts := strings.Split(tag, ",")
	return quoted + parts[0], parts[1:]
}

// qualified gives the members' fields names of their own. As in a table on the
// screen, an embedded struct with any name that collides qualifies all of its fields.
func qualified(members []member) (fields []Field) {
	uses, taken := map[string]int{}, map[string]bool{}
	for _, m := range members {
		for _, f := range m.fields {
			uses[f.Name]++
		}
	}
	for _, m := range members {
		collides := slices.ContainsFunc(m.fields, func(f Field) bool {
			return m.embedded && uses[f.Name] > 1 || taken[f.Name]
		})
		for _, f := range m.fields {
			if collides {
				f.Name = m.goName + "." + f.Name
			}
			taken[f.Name], fields = true, append(fields, f)
		}
	}
	return fields
}

// markShadowed leaves each Plain name to the shallowest fields that have it, as Go does.
func markShadowed(fields []Field) []Field {
	least := map[string]int{}
	for _, f := range fields {
		if depth, ok := least[f.Plain]; !ok || f.depth < depth {
			least[f.Plain] = f.depth
		}
	}
	for i := range fields {
		if f := &fields[i]; f.depth > least[f.Plain] {
			f.Plain, f.Shadowed = f.Name, true
		}
	}
	return fields
}
