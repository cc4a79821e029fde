package ddl

import "testing"

func FuzzParseTable(f *testing.F) {
	f.Add("CREATE TABLE t(a)")
	f.Add("CREATE TABLE \"(\" ( -- ,\n[a,b] DECIMAL(1, 2) CONSTRAINT c NOT NULL DEFAULT ')', b AS (a) STORED, PRIMARY KEY (a) /* ) */ UNIQUE (b) ) STRICT")
	f.Add("CREATE TABLE t(a REFERENCES p ON DELETE SET DEFAULT NOT NULL, CONSTRAINT alone, FOREIGN KEY (a) REFERENCES p (x))")
	f.Add("CREATE VIRTUAL TABLE v USING fts5(a, content='', , tokenize=)")
	f.Fuzz(func(t *testing.T, sql string) {
		ParseVirtual(sql)
		if table, err := ParseTable(sql); err == nil && table.String() != sql {
			t.Errorf("the pieces of %q make %q", sql, table)
		}
	})
}

func TestNullable(t *testing.T) {
	for text, want := range map[string]string{
		"a INT NOT NULL": "a INT",
		"a CONSTRAINT c NOT NULL ON CONFLICT FAIL DEFAULT NULL":      "a DEFAULT NULL",
		"a NOT NULL CHECK (a NOT NULL) REFERENCES p NOT DEFERRABLE":  "a CHECK (a NOT NULL) REFERENCES p NOT DEFERRABLE",
		"a REFERENCES p ON DELETE SET NULL -- why\n NOT NULL UNIQUE": "a REFERENCES p ON DELETE SET NULL UNIQUE",
	} {
		table, err := ParseTable("CREATE TABLE t (" + text + ")")
		if err != nil || !table.Columns[0].NotNull || table.Columns[0].Nullable != want {
			t.Errorf("%s: got %+v, %v", text, table, err)
		}
	}
}
