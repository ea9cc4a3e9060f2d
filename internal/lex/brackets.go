package lex

import "go/token"

// CloserOf gives the closing bracket of each opening one.
var CloserOf = map[token.Token]token.Token{
	token.LPAREN: token.RPAREN,
	token.LBRACK: token.RBRACK,
	token.LBRACE: token.RBRACE,
}

// IsCloser reports whether a token is a closing bracket.
func IsCloser(kind token.Token) bool {
	return kind == token.RPAREN || kind == token.RBRACK || kind == token.RBRACE
}

// OpenBrackets returns the indices of the brackets that tokens leave open,
// outermost first, and whether all the others are properly paired.
func OpenBrackets(tokens []Token) (open []int, paired bool) {
	paired = true
	for i, l := range tokens {
		switch _, opens := CloserOf[l.Kind]; {
		case opens:
			open = append(open, i)
		case !IsCloser(l.Kind):
		case len(open) > 0 && CloserOf[tokens[open[len(open)-1]].Kind] == l.Kind:
			open = open[:len(open)-1]
		default:
			paired = false
		}
	}
	return open, paired
}
