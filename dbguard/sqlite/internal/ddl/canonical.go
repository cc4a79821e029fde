package ddl

import "strings"

// Names is a set of names that are known not to be strings.
type Names map[string]bool

// NewNames makes a set.
func NewNames(names ...string) Names { return Names{}.add(names...) }

func (n Names) add(names ...string) Names {
	for _, name := range names {
		n[Fold(name)] = true
	}
	return n
}

// Names returns the names that the statement declares or refers to.
func (t *Table) Names() Names {
	names := Names{}
	for _, token := range Tokens(t.Head) {
		names.add(token.Name())
	}
	for _, c := range t.Columns {
		names.add(c.Name, c.Collation)
	}
	for _, c := range t.AllConstraints() {
		names.add(c.Name, c.Parent).add(c.ParentColumns...)
	}
	return names
}

// Canonical words sql without regard to space, comments, letter case and the
// quoting of names. A word that SQLite might take for a string keeps its case:
// one after DEFAULT, and one in double quotes that is not in n.
func (n Names) Canonical(sql string) string {
	tokens := Tokens(sql)
	words := make([]string, len(tokens))
	for i, t := range tokens {
		name := t.Name()
		folded := Fold(name)
		afterDefault := i > 0 && tokens[i-1].Is("default") &&
			!t.Is("null", "true", "false", "current_time", "current_date", "current_timestamp")
		switch {
		case t.Text[0] == '\'', afterDefault, t.Text[0] == '"' && !n[folded] && (name != folded || folded == "null"):
			words[i] = t.Text
		case name != t.Text && !isPlain(folded):
			words[i] = Quote(folded)
		default:
			words[i] = folded
		}
	}
	return strings.Join(words, " ")
}

func isPlain(name string) bool {
	for i := range len(name) {
		if !inWord(name[i]) {
			return false
		}
	}
	return name != "" && (name[0] < '0' || name[0] > '9')
}
