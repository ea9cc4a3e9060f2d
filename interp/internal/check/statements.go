package check

import (
	"go/ast"
	"go/token"
	"slices"
	"strconv"

	"github.com/renoir-go/renoir/interp/internal/catalog"
)

// parseStatements returns the cell's statements as a function's body, with each var declaration on its own.
func (b *builder) parseStatements(o *outline, function string) (*piece, *ast.BlockStmt) {
	whole := catalog.Span{End: len(o.source.Text)}
	earlier := len(b.failures)
	p := b.parse(o.source, whole, "func "+function+"(){", o.statementText()+"\n}")
	if len(p.syntax.Decls) == 0 { // the parser gives up after ten errors
		return p, &ast.BlockStmt{}
	}
	body := p.syntax.Decls[0].(*ast.FuncDecl).Body
	if len(p.syntax.Decls) > 1 { // a brace of the cell's has ended the function
		brace := p.position(body.Rbrace)
		if len(b.failures) == earlier || b.failures[earlier].Offset > brace.Offset {
			b.failures = append(b.failures[:earlier], brace.Errorf("this } closes nothing"))
		}
	}
	var statements []ast.Stmt
	for _, statement := range body.List {
		if group := varDeclaration(statement); group != nil {
			for _, spec := range group.Specs {
				single := &ast.GenDecl{TokPos: spec.Pos(), Tok: token.VAR, Specs: []ast.Spec{spec}}
				statements = append(statements, &ast.DeclStmt{Decl: single})
			}
		} else if _, empty := statement.(*ast.EmptyStmt); !empty {
			statements = append(statements, statement)
		}
	}
	body.List = statements
	return p, body
}

func varDeclaration(statement ast.Stmt) *ast.GenDecl {
	if declaration, ok := statement.(*ast.DeclStmt); ok && declaration.Decl.(*ast.GenDecl).Tok == token.VAR {
		return declaration.Decl.(*ast.GenDecl)
	}
	return nil
}

// unlabelled returns where the statement behind any labels is kept.
func unlabelled(statement *ast.Stmt) *ast.Stmt {
	for {
		labelled, ok := (*statement).(*ast.LabeledStmt)
		if !ok {
			return statement
		}
		statement = &labelled.Stmt
	}
}

// declaredBy returns the names on the left of a := or in a var declaration.
func declaredBy(statement ast.Stmt) []*ast.Ident {
	var names []*ast.Ident
	statement = *unlabelled(&statement)
	if assignment, ok := statement.(*ast.AssignStmt); ok && assignment.Tok == token.DEFINE {
		for _, target := range assignment.Lhs {
			if name, ok := target.(*ast.Ident); ok {
				names = append(names, name)
			}
		}
	} else if declaration := varDeclaration(statement); declaration != nil {
		for _, spec := range declaration.Specs {
			names = append(names, spec.(*ast.ValueSpec).Names...)
		}
	}
	return slices.DeleteFunc(names, func(name *ast.Ident) bool { return name.Name == "_" })
}

// nestRedeclarations opens a block wherever Go would refuse to declare a name a second time.
func nestRedeclarations(statements []ast.Stmt, end token.Pos) []ast.Stmt {
	declared := map[string]bool{}
	for i, statement := range statements {
		names, again := declaredBy(statement), 0
		for _, name := range names {
			if declared[name.Name] {
				again++
			}
		}
		if again > 0 && (again == len(names) || varDeclaration(statement) != nil) {
			inner := &ast.BlockStmt{Lbrace: statement.Pos(), List: nestRedeclarations(statements[i:], end), Rbrace: end}
			return append(slices.Clip(statements[:i]), inner)
		}
		for _, name := range names {
			declared[name.Name] = true
		}
	}
	return statements
}

// assignInstead turns a statement that declares variables into one that assigns to them.
func assignInstead(statement *ast.Stmt) {
	statement = unlabelled(statement)
	if assignment, ok := (*statement).(*ast.AssignStmt); ok && assignment.Tok == token.DEFINE {
		assignment.Tok = token.ASSIGN
	}
	declaration := varDeclaration(*statement)
	if declaration == nil {
		return
	}
	block := &ast.BlockStmt{Lbrace: declaration.Pos(), List: []ast.Stmt{*statement}, Rbrace: declaration.End()}
	for _, spec := range declaration.Specs {
		for i, name := range spec.(*ast.ValueSpec).Names {
			temporary := "initial" + catalog.Mark + strconv.Itoa(len(block.List))
			spec.(*ast.ValueSpec).Names[i] = ast.NewIdent(temporary)
			block.List = append(block.List, &ast.AssignStmt{
				Lhs: []ast.Expr{name}, TokPos: name.Pos(), Tok: token.ASSIGN, Rhs: []ast.Expr{ast.NewIdent(temporary)},
			})
		}
	}
	*statement = block
}

func callStatement(function string, at token.Pos, arguments ...ast.Expr) *ast.ExprStmt {
	return &ast.ExprStmt{X: &ast.CallExpr{Fun: ast.NewIdent(function), Lparen: at, Args: arguments, Rparen: at}}
}

// lastExpression returns the expression that ends the statements, or nil.
func lastExpression(statements []ast.Stmt) ast.Expr {
	if len(statements) > 0 {
		if last, ok := statements[len(statements)-1].(*ast.ExprStmt); ok {
			return last.X
		}
	}
	return nil
}
