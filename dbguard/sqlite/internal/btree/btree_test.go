package btree

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/sqlite/internal/capi"
)

const pageSize = 512

type memory []byte

func (m memory) ReadPage(number uint32, into []byte) error {
	copy(into, m[(number-1)*pageSize:])
	return nil
}

// checker fails on a row of the wrong width.
type checker struct{ rows int }

func (*checker) Part(uint64, engine.Digest) (bool, error) { return true, nil }
func (*checker) Wants(uint64, engine.Digest) bool         { return true }
func (c *checker) Row(row rows.Row) error {
	if c.rows++; len(row.Split(nil)) != 3 {
		return errors.New("a row has the wrong number of cells")
	}
	return nil
}

// sample has a rowid table at page 2 and a WITHOUT ROWID table at page 3, with 40 rows each.
func sample(f *testing.F) []byte {
	path := filepath.Join(f.TempDir(), "sample")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		f.Fatal(err)
	}
	conn, err := capi.Open(path)
	if err != nil {
		f.Fatal(err)
	}
	defer conn.Close()
	err = conn.Exec("PRAGMA page_size = 512", "CREATE TABLE a (k, v)", "CREATE TABLE b (k PRIMARY KEY, v) WITHOUT ROWID",
		`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 40)
		INSERT INTO a SELECT i << i, CASE i % 8 WHEN 0 THEN zeroblob(i * 20) WHEN 1 THEN i / 3.0 ELSE 'text' END FROM n`,
		"INSERT INTO b SELECT * FROM a")
	data, readErr := os.ReadFile(path)
	if err := errors.Join(err, readErr); err != nil {
		f.Fatal(err)
	}
	return data
}

func FuzzScan(f *testing.F) {
	sound := sample(f)
	f.Add(uint16(0), []byte(nil))
	for at := pageSize; at < len(sound); at += 37 {
		f.Add(uint16(at), []byte{0xff, 0xff, 0, 2})
	}
	format := Format{Fields: []Field{{Position: Rowid}, {Position: 0, Real: true}, {Position: 1, Absent: rows.Null}}}
	f.Fuzz(func(t *testing.T, at uint16, damage []byte) {
		data := append(memory(nil), sound...)
		copy(data[int(at)%len(data):], damage)
		for root := uint32(2); root <= 3; root++ {
			var sink checker
			file, err := NewFile(data, pageSize, uint32(len(data)/pageSize))
			if err == nil {
				err = file.Scan(t.Context(), root, format, &sink)
			}
			if err != nil && !errors.Is(err, ErrCorrupt) || len(damage) == 0 && sink.rows != 40 {
				t.Errorf("root %d: %d rows, %v", root, sink.rows, err)
			}
		}
	})
}
