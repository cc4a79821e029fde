package testenv

import (
	"fmt"
	"slices"
	"strings"
)

// Flavor is one product and version that the tests cover.
type Flavor string

// The flavors.
const (
	Postgres15 Flavor = "postgres15"
	Postgres18 Flavor = "postgres18"
	MySQL      Flavor = "mysql"
	MariaDB    Flavor = "mariadb"
	SQLite     Flavor = "sqlite"
)

// Flavors lists every flavor.
var Flavors = []Flavor{Postgres15, Postgres18, MySQL, MariaDB, SQLite}

// Engine returns "postgres", "mysql" or "sqlite".
func (f Flavor) Engine() string {
	switch f {
	case Postgres15, Postgres18:
		return "postgres"
	case MySQL, MariaDB:
		return "mysql"
	default:
		return string(f)
	}
}

func (f Flavor) client() client {
	switch f.Engine() {
	case "postgres":
		return postgresClient{}
	case "mysql":
		return mysqlClient{}
	default:
		return sqliteClient{}
	}
}

// selectFlavors keeps the flavors named in a comma-separated list. A typo is
// an error, because it would otherwise pass by running nothing.
func selectFlavors(flavors []Flavor, list string) ([]Flavor, error) {
	if list == "" {
		return flavors, nil
	}
	wanted := map[Flavor]bool{}
	for name := range strings.SplitSeq(list, ",") {
		f := Flavor(strings.TrimSpace(name))
		if !slices.Contains(Flavors, f) {
			return nil, fmt.Errorf("UHOH_TEST_FLAVORS: %q is not one of %v", f, Flavors)
		}
		wanted[f] = true
	}
	return slices.DeleteFunc(slices.Clone(flavors), func(f Flavor) bool { return !wanted[f] }), nil
}
