package dsn

import (
	"maps"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Definitions that each use the next one twice would expand without end.
const (
	maxExpansion    = 64 << 10 // bytes, for one variable
	maxAllExpansion = 4 << 20
)

// DotenvValues evaluates the contents of .env files as [FromEnv] does. Later
// definitions win, and lookupEnv comes first where a value refers to a
// variable. A variable that cannot be evaluated is left out.
func DotenvValues(lookupEnv func(string) (string, bool), contents ...[]byte) map[string]string {
	definitions := map[string]string{}
	for _, content := range contents {
		if text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content); err == nil {
			for _, m := range definition.FindAllStringSubmatch(lineEnds.Replace(string(text)), -1) {
				definitions[m[1]] = m[2]
			}
		}
	}
	var spent, spentOnAll int
	v := newVariables(Options{LookupEnv: func(name string) (string, bool) {
		if spent += len(definitions[name]) + 64; spent > maxExpansion || spentOnAll > maxAllExpansion {
			spent = maxExpansion + 1
			return "", true
		}
		return lookupEnv(name)
	}})
	v.files = definitions
	values := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(definitions)) {
		v.expanding[name] = true
		if value, err := evaluate(definitions[name], v); err == nil && spent <= maxExpansion {
			values[name] = value
		}
		delete(v.expanding, name)
		spent, spentOnAll = 0, spentOnAll+spent
	}
	return values
}
