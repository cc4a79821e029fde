package sqlite

import (
	"cmp"
	"fmt"

	"uhoh/dbguard/sqlite/internal/cell"
	"uhoh/dbguard/sqlite/internal/ddl"
	"uhoh/dbguard/sqlite/internal/livefile"
	"uhoh/schemas"
)

const (
	// kindSetting is a number in the file's header. It is an object unless it is 0.
	kindSetting schemas.Kind = "setting"

	sequenceTable   = "sqlite_sequence"
	statisticsTable = "sqlite_stat1"
)

var databaseID = schemas.ID{Kind: schemas.KindDatabase}

// settings is the Context of the database object: how to make the file again.
type settings struct {
	PageSize   int64           `json:"page_size"`
	AutoVacuum int64           `json:"auto_vacuum,omitempty"`
	Encoding   cell.Encoding   `json:"encoding"`
	WAL        bool            `json:"wal,omitempty"`
	Access     livefile.Access `json:"access"`
	// Internal holds the places in sqlite_schema of SQLite's own tables.
	Internal map[string]int `json:"internal,omitempty"`
}

func settingsOf(c *schemas.Catalog) settings {
	s := contextOf[settings](c.Get(databaseID))
	s.PageSize, s.Encoding = cmp.Or(s.PageSize, 4096), cmp.Or(s.Encoding, cell.UTF8)
	return s
}

// statements sets up an empty file.
func (s settings) statements() []string {
	statements := []string{
		fmt.Sprintf("PRAGMA page_size = %d", s.PageSize),
		fmt.Sprintf("PRAGMA auto_vacuum = %d", s.AutoVacuum),
		"PRAGMA encoding = " + ddl.String(string(s.Encoding)),
		// The first table fixes the encoding.
		`CREATE TABLE "uhoh first" (x)`, `DROP TABLE "uhoh first"`,
	}
	for _, name := range []string{sequenceTable, statisticsTable} {
		if place, exists := s.Internal[name]; exists {
			statements = append(statements, editingSchema(createInternal[name],
				fmt.Sprintf("UPDATE OR IGNORE main.sqlite_schema SET rowid = %d WHERE name = '%s'", place, name))...)
		}
	}
	if s.WAL {
		statements = append(statements, "PRAGMA journal_mode = WAL")
	}
	return statements
}

// createInternal makes SQLite's own tables. It needs a writable schema.
var createInternal = map[string]string{
	sequenceTable:   "CREATE TABLE IF NOT EXISTS sqlite_sequence(name,seq)",
	statisticsTable: "CREATE TABLE IF NOT EXISTS sqlite_stat1(tbl,idx,stat)",
}

func (s *surveyor) readSettings() (err error) {
	s.settings = settings{WAL: s.wal, Access: s.file.Access(), Internal: map[string]int{}}
	var userVersion, applicationID int64
	for pragma, value := range map[string]*int64{
		"page_size": &s.settings.PageSize, "auto_vacuum": &s.settings.AutoVacuum, "page_count": &s.pageCount,
		"user_version": &userVersion, "application_id": &applicationID,
	} {
		if *value, err = s.conn.Int("PRAGMA main." + pragma); err != nil {
			return err
		}
	}
	s.settings.Encoding = s.conn.Encoding
	s.addSetting("user_version", userVersion)
	s.addSetting("application_id", applicationID)
	return nil
}

func (s *surveyor) addSetting(name string, value int64) {
	if value != 0 {
		s.add(&schemas.Object{
			ID:         schemas.ID{Kind: kindSetting, Name: name},
			Definition: fmt.Sprintf("PRAGMA %s = %d", name, value),
			Drop:       fmt.Sprintf("PRAGMA %s = 0", name),
			Shape:      "number",
		})
	}
}
