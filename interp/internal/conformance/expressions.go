package conformance

import (
	"fmt"
	"strconv"
	"strings"
)

// places returns each variable and each part of one that can be assigned to, as a variable named by its expression.
func (g *generator) places() []variable {
	var all []variable
	var add func(v variable, depth int)
	add = func(v variable, depth int) {
		all = append(all, v)
		if depth == 0 {
			return
		}
		part := func(t *goType, format string, arguments ...any) {
			add(variable{fmt.Sprintf(format, arguments...), t, v.readOnly}, depth-1)
		}
		switch t := v.typ; t.kind {
		case structure:
			for _, field := range t.fields {
				part(field.typ, "%s.%s", v.name, field.name)
			}
		case array, slice:
			part(t.elem, "%s[within(%d, len(%[1]s))]", v.name, g.random.IntN(5))
			part(t.elem, "%s[0]", v.name)
		case pointer:
			part(t.elem, "(*%s)", v.name)
		}
	}
	for _, v := range g.scope {
		add(v, 3)
	}
	return all
}

func (g *generator) placeWhere(wanted func(variable) bool) (variable, bool) {
	var found []variable
	for _, place := range g.places() {
		if wanted(place) {
			found = append(found, place)
		}
	}
	if len(found) == 0 {
		return variable{}, false
	}
	return pick(g, found), true
}

// expression returns one of type t that is not constant.
func (g *generator) expression(t *goType, depth int) string {
	if depth <= 0 || g.chance(25) {
		if place, ok := g.placeWhere(func(v variable) bool { return v.typ == t }); ok && g.chance(85) {
			return place.name
		}
		return "id[" + t.name + "](" + g.literal(t, depth-1) + ")"
	}
	if g.chance(25) {
		return g.indirect(t, depth-1)
	}
	switch t.kind {
	case integer, float:
		return g.arithmetic(t, depth-1)
	case boolean:
		return t.name + "(" + g.condition(depth-1) + ")"
	case text:
		shown := g.typeWhere(func(t *goType) bool { return t.printable })
		return fmt.Sprintf("short(%s(fmt.Sprint(%s)) + %s)",
			t.name, g.expression(shown, depth-1), g.expression(t, depth-1))
	case slice:
		return fmt.Sprintf("grown(%s, %s)", g.expression(t, depth-1), g.expression(t.elem, depth-1))
	}
	return "id[" + t.name + "](" + g.literal(t, depth-1) + ")"
}

// indirect gets a value of any type out of a generic function, an interface, a map or a func.
func (g *generator) indirect(t *goType, depth int) string {
	otherwise := g.expression(t, depth)
	source, ok := g.placeWhere(func(v variable) bool {
		return (v.typ.kind == mapping || v.typ.kind == function) && v.typ.elem == t
	})
	switch {
	case ok && source.typ.kind == mapping:
		return fmt.Sprintf("lookup(%s, %s, %s)", source.name, g.expression(source.typ.key, depth), otherwise)
	case ok && g.results != nil: // within a function's literal it might call itself
		return fmt.Sprintf("%s(%s)", source.name, g.expression(source.typ.key, depth))
	case g.chance(50):
		return fmt.Sprintf("as(%s, %s)", g.expression(anyType, depth), otherwise)
	}
	return fmt.Sprintf("either(%s, %s, %s)", g.expression(boolType, depth), g.expression(t, depth), otherwise)
}

func (g *generator) arithmetic(t *goType, depth int) string {
	x, y := g.expression(t, depth), g.expression(t, depth)
	if g.chance(30) {
		y = strconv.Itoa(1 + g.random.IntN(100))
	}
	other := g.typeWhere(func(t *goType) bool { return t.kind <= float })
	switch choice := g.random.IntN(10); {
	case choice == 0 && other.kind == float && t.kind == integer:
		return fmt.Sprintf("%s(clamp(float64(%s)))", t.name, g.expression(other, depth))
	case choice <= 1 && (other.kind == integer || t.kind == float):
		return fmt.Sprintf("%s(%s)", t.name, g.expression(other, depth))
	case choice == 2:
		return fmt.Sprintf("%s(%s, %s)", pick(g, []string{"min", "max"}), x, y)
	case choice == 3:
		return "(- " + x + ")"
	case t.kind == float: // the conversion forbids fusing two operations
		return fmt.Sprintf("%s(%s %s %s)", t.name, x, pick(g, []string{"+", "-", "*", "/"}), y)
	case choice == 4:
		return fmt.Sprintf("(%s %s (%s | 1))", x, pick(g, []string{"/", "%"}), y)
	case choice == 5:
		return fmt.Sprintf("(^%s %s (%s & 71))", x, pick(g, []string{"<<", ">>"}), g.expression(intType, depth))
	case choice == 6:
		return fmt.Sprintf("%s(%s.score(len(%s)))",
			t.name, g.expression(pick(g, append(g.scorers, scorerType)), depth),
			g.expression(stringType, 0)+" + id(\"\")")
	}
	return fmt.Sprintf("(%s %s %s)", x, pick(g, []string{"+", "-", "*", "&", "|", "^", "&^"}), y)
}

func (g *generator) condition(depth int) string {
	t := g.typeWhere(func(t *goType) bool { return t.comparable })
	operators := []string{"==", "!="}
	if t.kind == boolean {
		operators = append(operators, "&&", "||", "&& !", "|| !")
	} else if t.kind <= text {
		operators = append(operators, "<", "<=", ">", ">=")
	}
	return fmt.Sprintf("bool(%s %s %s)", g.expression(t, depth), pick(g, operators), g.expression(t, depth))
}

// literal returns something that is assignable to t.
func (g *generator) literal(t *goType, depth int) string {
	elements := func(n int, element func(i int) string) string {
		texts := make([]string, n)
		for i := range texts {
			texts[i] = element(i)
		}
		return t.name + "{" + strings.Join(texts, ", ") + "}"
	}
	switch t.kind {
	case integer:
		return pick(g, []string{"0", "1", "127", strconv.Itoa(g.random.IntN(128))})
	case float:
		return pick(g, []string{"0", "0.1", "-2.5", "1e30", "16777217"})
	case text:
		return pick(g, []string{`""`, `"a"`, `"héé"`, `"\xffz"`, `"Renoir"`})
	case boolean:
		return strconv.FormatBool(g.chance(50))
	case structure:
		return elements(len(t.fields), func(i int) string { return g.expression(t.fields[i].typ, depth) })
	case array:
		return elements(t.length, func(int) string { return g.expression(t.elem, depth) })
	case slice:
		return elements(1+g.random.IntN(3), func(int) string { return g.expression(t.elem, depth) })
	case mapping:
		return elements(g.random.IntN(2), func(int) string {
			return g.expression(t.key, depth) + ": " + g.expression(t.elem, depth)
		})
	case pointer:
		if place, ok := g.placeWhere(func(v variable) bool { return v.typ == t.elem && !v.readOnly }); ok {
			return "&" + place.name
		}
		return "new(" + g.expression(t.elem, depth) + ")"
	case function:
		return g.functionLiteral(t, depth)
	}
	if t == scorerType {
		return g.expression(pick(g, g.scorers), depth)
	}
	return g.expression(g.typeWhere(func(t *goType) bool { return t.printable && t.kind != boxed }), depth)
}

func (g *generator) functionLiteral(t *goType, depth int) (literal string) {
	parameter, results := variable{name: g.fresh("v"), typ: t.key}, g.results
	g.results = nil
	g.inScope([]variable{parameter}, func() {
		literal = fmt.Sprintf("func(%s %s) %s { return %s }",
			parameter.name, t.key.name, t.elem.name, g.expression(t.elem, depth))
	})
	g.results = results
	return literal
}
