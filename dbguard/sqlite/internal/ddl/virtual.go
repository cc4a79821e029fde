package ddl

import "slices"

// Virtual is a CREATE VIRTUAL TABLE statement.
type Virtual struct {
	// Module is in lower case.
	Module string
	// Columns lists the arguments that are not options, by their first token.
	Columns []string
	// Options holds the arguments of the form name=value, by lower-case name.
	Options map[string]string
}

// ParseVirtual reads a CREATE VIRTUAL TABLE statement, and returns nil for any other.
func ParseVirtual(sql string) *Virtual {
	tokens := Tokens(sql)
	using := slices.IndexFunc(tokens, func(t Token) bool { return t.Is("using") })
	if using < 2 || using+1 == len(tokens) || !tokens[1].Is("virtual") {
		return nil
	}
	v := &Virtual{Module: Fold(tokens[using+1].Name()), Options: map[string]string{}}
	arguments, _ := items(tokens[using:])
	for _, argument := range arguments {
		switch {
		case len(argument) == 0:
		case len(argument) == 1 || !argument[1].Is("="):
			v.Columns = append(v.Columns, argument[0].Name())
		case len(argument) == 2:
			v.Options[Fold(argument[0].Name())] = ""
		default:
			v.Options[Fold(argument[0].Name())] = argument[2].Name()
		}
	}
	return v
}
