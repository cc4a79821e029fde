package mysql

import (
	"maps"
	"slices"
	"strings"
)

// tableOptions is a table's Definition, taken apart.
type tableOptions struct {
	// values holds options such as ENGINE by name, with their values as written.
	values       map[string]string
	versioned    bool
	partitioning string
}

func parseOptions(definition string) tableOptions {
	options := tableOptions{values: map[string]string{}}
	ts := outline(definition)
	for i, t := range ts {
		switch {
		case ts.match(i, "PARTITION", "BY"), t.isComment() && strings.Contains(t.text, "PARTITION BY"):
			options.partitioning = definition[t.start:]
			return options
		case ts.match(i, "SYSTEM", "VERSIONING"):
			options.versioned = true
		case t.is("=") && !ts.at(i-1).is("DIRECTORY"): // ALTER TABLE cannot move files
			options.values[ts.at(i-1).text] = ts.at(i + 1).text
		}
	}
	return options
}

// changesFrom returns the clauses of ALTER TABLE that lead from old to o.
func (o tableOptions) changesFrom(old tableOptions) []string {
	var clauses []string
	if o.values["CHARSET"] != old.values["CHARSET"] || o.values["COLLATE"] != old.values["COLLATE"] {
		clause := "DEFAULT CHARSET=" + o.values["CHARSET"]
		if collation := o.values["COLLATE"]; collation != "" {
			clause += " COLLATE=" + collation
		}
		clauses = append(clauses, clause)
	}
	all := maps.Clone(old.values)
	maps.Copy(all, o.values)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		value, set := o.values[name]
		if name == "CHARSET" || name == "COLLATE" || value == old.values[name] {
			continue
		}
		if !set {
			value = unsetValue(name)
		}
		clauses = append(clauses, name+"="+value)
	}
	if o.versioned && !old.versioned {
		clauses = append(clauses, "ADD SYSTEM VERSIONING")
	} else if old.versioned && !o.versioned {
		clauses = append(clauses, "DROP SYSTEM VERSIONING")
	}
	return clauses
}

// unsetValue is the value that takes an option out of SHOW CREATE TABLE.
func unsetValue(option string) string {
	switch option {
	case "COMMENT", "COMPRESSION", "CONNECTION":
		return "''"
	case "AVG_ROW_LENGTH", "CHECKSUM", "DELAY_KEY_WRITE", "KEY_BLOCK_SIZE", "MAX_ROWS", "MIN_ROWS":
		return "0"
	}
	return "DEFAULT"
}
