package testenv

import (
	"slices"
	"strings"
)

// WithoutFeed takes the sections about uhoh's triggers and their schema out of a dump.
func WithoutFeed(dump string) string {
	const section = "\n--\n-- "
	// pg_dump puts these before the first table, at the end of whichever section comes before it.
	dump = strings.Replace(dump, "SET default_tablespace = '';\n\n", "", 1)
	dump = strings.Replace(dump, "SET default_table_access_method = heap;\n\n", "", 1)
	return strings.Join(slices.DeleteFunc(strings.Split(dump, section), func(text string) bool { return strings.Contains(text, "_uhoh") }), section)
}
