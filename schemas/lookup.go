package schemas

import (
	"path"
	"strings"
)

// Lookup finds the tables that a person means by name, with their partitions.
// The name may have a schema in front, and may be a pattern such as "log_*".
// The closest reading wins: a real table called "a.b" or "Users" is never
// passed over for one that only resembles it.
func (c *Catalog) Lookup(name string) []ID {
	name = strings.TrimSpace(name)
	for _, matches := range readings(name) {
		for _, spell := range []func(ID) string{ID.Path, ID.qualified, func(id ID) string { return id.Name }} {
			var found []ID
			for _, t := range c.Tables() {
				if matches(spell(t.ID)) {
					found = append(found, c.Family(t.ID)...)
				}
			}
			if len(found) > 0 {
				return found
			}
		}
	}
	return nil
}

// MatchNames returns the names that a person means by name, read as in Lookup.
func MatchNames(names []string, name string) []string {
	for _, matches := range readings(strings.TrimSpace(name)) {
		var found []string
		for _, candidate := range names {
			if matches(candidate) {
				found = append(found, candidate)
			}
		}
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

func (id ID) qualified() string { return id.Schema + "." + id.Name }

func readings(name string) []func(string) bool {
	unquoted := strings.NewReplacer(`"`, "", "`", "").Replace(name)
	return []func(string) bool{
		func(s string) bool { return s == name },
		func(s string) bool { return s == unquoted },
		func(s string) bool { return strings.EqualFold(s, unquoted) },
		func(s string) bool {
			matched, _ := path.Match(unquoted, s) // a malformed pattern matches nothing
			return matched
		},
	}
}
