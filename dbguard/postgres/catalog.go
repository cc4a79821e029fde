package postgres

import (
	"context"
	"embed"
	"encoding/json"
	"io/fs"
	"regexp"
	"strings"
	"sync"

	"uhoh/schemas"
)

var (
	//go:embed common.sql
	commonSQL string
	//go:embed catalog/*.sql
	catalogFiles embed.FS
)

// entry is a row of one of the catalog queries.
type entry struct {
	schemas.Object
	// Address is how the server's own catalogs refer to the object, and Alias another way.
	Address, Alias string
	// Within, Depends and Parent are addresses: of what the object is part of,
	// what it needs, and the table above a table or foreign key.
	Within, Parent string
	Depends        []string
	// Hidden marks what is no object itself, but can have comments and grants.
	Hidden bool
	// Target names the object in DROP, COMMENT and ALTER, and GrantTarget in GRANT if that differs.
	Target      string
	GrantTarget string  `json:"grant_target"`
	DropSQL     *string `json:"drop"`
	Owner       string
	Storage     *storage
	Sequence    *sequence

	// A row with a Subject says something about the object at that address.
	Subject    string
	Dependency *dependency
	Comment    string
	Privileges []privilege

	// Gap is a row's only field if it names something that cannot be listed.
	Gap string
}

type storage struct {
	OID, File     uint32
	Blocks, Bytes int64
	Unreadable    string
}

type sequence struct {
	Name                 string
	Descending, Readable bool
}

type dependency struct{ On, Type string }

var sqlComment = regexp.MustCompile(`(?m)^--.*\n`)

// catalogSQL is all the queries as one batch, each row as JSON.
var catalogSQL = sync.OnceValue(func() string {
	var batch strings.Builder
	names, _ := fs.Glob(catalogFiles, "catalog/*.sql") // embedded files are always there
	for _, name := range names {
		text, _ := catalogFiles.ReadFile(name)
		for query := range strings.SplitSeq(strings.TrimSuffix(string(text), ";\n"), ";\n\n") {
			batch.WriteString("SELECT row_to_json(result) FROM (\n" + commonSQL + query + "\n) result;\n")
		}
	}
	return sqlComment.ReplaceAllString(batch.String(), "")
})

func readEntries(ctx context.Context, c *conn) ([]*entry, error) {
	var entries []*entry
	results := c.PgConn().Exec(ctx, catalogSQL())
	defer results.Close()
	for results.NextResult() {
		for r := results.ResultReader(); r.NextRow(); {
			e := &entry{}
			if err := json.Unmarshal(r.Values()[0], e); err != nil {
				return nil, err
			}
			entries = append(entries, e)
		}
	}
	return entries, results.Close()
}
