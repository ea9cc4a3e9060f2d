package conformance

import "slices"

// mostCost bounds the statements that a call of one function runs.
const mostCost = 1500

func (g *generator) block(statements, depth int) {
	g.inScope(nil, func() {
		outer := len(g.scope)
		for range 1 + g.random.IntN(statements) {
			g.cost += g.repeats
			if depth > 0 && g.cost < mostCost && g.chance(40) {
				statements := []func(int){g.ifElse, g.loop, g.loop, g.switchOn, g.typeSwitch, g.closure, g.deferred}
				pick(g, statements)(depth - 1)
			} else {
				pick(g, []func(){g.define, g.define, g.assign, g.assign, g.assign, g.update, g.call, g.jump, g.risk})()
			}
		}
		g.show(g.scope[outer:])
		g.show([]variable{pick(g, g.places())})
	})
}

func (g *generator) show(variables []variable) {
	for _, v := range variables {
		if v.typ.printable {
			g.line("fmt.Printf(%q, %s)", pick(g, []string{"%v\n", "%+v\n", "%#v\n", "%T %[1]v\n"}), v.name)
		} else {
			g.line("fmt.Printf(%q, %s)", "%T\n", v.name)
		}
	}
}

func (g *generator) define() {
	v := variable{name: g.fresh("v"), typ: pick(g, g.types)}
	g.line("%s := %s", v.name, g.expression(v.typ, 3))
	g.scope = append(g.scope, v)
}

func (g *generator) target() variable {
	place, _ := g.placeWhere(func(v variable) bool { return !v.readOnly })
	return place
}

func (g *generator) assign() {
	targets := []variable{g.target()}
	for g.chance(30) {
		targets = append(targets, g.target())
	}
	g.line("%s = %s", names(targets), join(targets, func(v variable) string { return g.expression(v.typ, 2) }))
}

func names(variables []variable) string {
	return join(variables, func(v variable) string { return v.name })
}

func (g *generator) update() {
	switch v := g.target(); {
	case v.typ.hasMethods && g.chance(50):
		form := pick(g, []string{"%s.set(%s)", "id(%s.set)(%s)", "(*" + v.typ.name + ").set(&%s, %s)"})
		g.line(form, v.name, g.expression(v.typ, 2))
	case v.typ.kind <= float && g.chance(30):
		g.line("%s%s", v.name, pick(g, []string{"++", "--"}))
	case v.typ.kind <= float:
		g.line("%s %s= %s", v.name, pick(g, []string{"+", "-", "*"}), g.expression(v.typ, 2))
	case v.typ.kind == mapping && g.chance(25):
		g.line("delete(%s, %s)", v.name, g.expression(v.typ.key, 1))
	case v.typ.kind == mapping:
		g.line("%s[%s] = %s", v.name, g.expression(v.typ.key, 1), g.expression(v.typ.elem, 2))
	case v.typ.kind == slice:
		g.line("copy(%s[len(%[1]s)/2:], %s)", v.name, g.expression(v.typ, 1))
	default:
		g.assign()
	}
}

func (g *generator) call() {
	if len(g.procedures) > 0 {
		if p := pick(g, g.procedures); g.cost+g.repeats*p.cost < mostCost {
			g.cost += g.repeats * p.cost
			g.callProcedure(p)
		}
	}
}

func (g *generator) callProcedure(p procedure) {
	call := p.name + "(" + join(p.parameters, func(v variable) string { return g.expression(v.typ, 1) }) + ")"
	if len(p.results) > 0 {
		call = names(p.results) + " := " + call
	}
	g.line("{\n%s", call)
	g.show(p.results)
	g.line("}")
}

func (g *generator) jump() {
	jump := "return " + join(g.results, func(v variable) string { return g.expression(v.typ, 1) })
	if len(g.loops) > 0 && g.chance(85) {
		jump = pick(g, []string{"break ", "continue "}) + pick(g, g.loops)
	}
	g.line("if %s && %s {\n%s\n}", g.condition(1), g.condition(0), jump)
}

// risk does one thing that may panic.
func (g *generator) risk() {
	number := g.expression(intType, 1)
	risky := pick(g, []string{
		"[]int{1, 2, 3}[" + number + "%5]", "100 / (" + number + " % 3)",
		"id(\"abc\")[" + number + "%6:]", "1 << (" + number + " % 3)",
		g.expression(anyType, 1) + ".(" + pick(g, g.types).name + ")", "*either(" + g.condition(0) + ", new(4), nil)",
	})
	statement := "fmt.Printf(\"%T\\n\", " + risky + ")"
	if g.chance(90) {
		statement = "attempt(\"risk\", func() { " + statement + " })"
	}
	g.line("%s", statement)
}

func (g *generator) ifElse(depth int) {
	g.line("if %s {", g.condition(2))
	g.block(3, depth)
	if g.chance(50) {
		g.line("} else {")
		g.block(3, depth)
	}
	g.line("}")
}

func (g *generator) loop(depth int) {
	label := g.fresh("loop")
	index, element := variable{g.fresh("i"), intType, true}, variable{name: g.fresh("e"), typ: intType}
	over, found := g.placeWhere(func(v variable) bool {
		return slices.Contains([]kind{array, slice, mapping, text}, v.typ.kind)
	})
	g.line("%s:", label)
	switch {
	case !found || g.chance(25):
		g.line("for %s, %s := 0, 5; %[1]s < 3; %[1]s, %[2]s = %[1]s+1, %[2]s-%[1]s {", index.name, element.name)
	case g.chance(15):
		g.line("for %s := range %s %% 4 {\n%s := %[1]s", index.name, g.expression(intType, 1), element.name)
	case g.chance(25):
		element.typ = pick(g, g.types)
		g.line("for %s, %s := range pairs(%s, %s) {",
			index.name, element.name, g.expression(element.typ, 1), g.expression(element.typ, 1))
	case over.typ.kind == mapping:
		element.typ = over.typ.key
		g.line("for %s, %s := range keys(%s) {", index.name, element.name, over.name)
	case over.typ.kind == text:
		g.line("for %s, r := range %s {\n%s := int(r)", index.name, over.name, element.name)
	default:
		element.typ = over.typ.elem
		g.line("for %s, %s := range %s {", index.name, element.name, over.name)
	}
	g.line("if %s > 3 {\nbreak %s\n}", index.name, label)
	g.loops, g.repeats = append(g.loops, label), g.repeats*3
	g.show([]variable{element})
	g.inScope([]variable{index, element}, func() { g.block(4, depth) })
	g.loops, g.repeats = g.loops[:len(g.loops)-1], g.repeats/3
	g.line("}")
}

func (g *generator) switchOn(depth int) {
	t := g.typeWhere(func(t *goType) bool { return t.comparable })
	g.line("switch %s {", g.expression(t, 1))
	for range 1 + g.random.IntN(2) {
		g.line("case %s, %s:", g.expression(t, 0), g.expression(t, 1))
		g.block(2, depth)
		if g.chance(30) {
			g.line("fallthrough")
		}
	}
	g.line("default:")
	g.block(2, depth)
	g.line("}")
}

func (g *generator) typeSwitch(depth int) {
	name := g.fresh("v")
	g.line("switch %s := %s.(type) {", name, g.expression(anyType, 1))
	for _, t := range []*goType{pick(g, g.scorers), intType, scorerType} {
		g.line("case %s:\n_ = %s", t.name, name)
		g.inScope([]variable{{name: name, typ: t}}, func() { g.block(2, depth) })
	}
	g.line("}")
}

// literalBody writes the body of a func literal without results.
func (g *generator) literalBody(depth int) {
	results, loops := g.results, g.loops
	g.results, g.loops = []variable{}, nil
	g.block(3, depth)
	g.results, g.loops = results, loops
}

func (g *generator) closure(depth int) {
	name := g.fresh("run")
	g.line("%s := func() {", name)
	g.repeats *= 2
	g.literalBody(depth)
	g.repeats /= 2
	g.line("}\n%s()", name)
	g.assign()
	g.line("%s()", name)
}

func (g *generator) deferred(depth int) {
	parameter := variable{name: g.fresh("v"), typ: pick(g, g.types)}
	g.line("defer func(%s %s) {", parameter.name, parameter.typ.name)
	if g.chance(30) {
		g.line("fmt.Println(recover())")
	}
	g.inScope([]variable{parameter}, func() { g.literalBody(depth) })
	g.line("}(%s)", g.expression(parameter.typ, 1))
}
