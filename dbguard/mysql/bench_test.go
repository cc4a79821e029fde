package mysql

import (
	"compress/gzip"
	"io"
	"os/exec"
	"strconv"
	"testing"

	"uhoh/dbguard/internal/engine"
	"uhoh/testenv"
)

func BenchmarkMillionRows(b *testing.B) {
	for _, flavor := range []testenv.Flavor{testenv.MySQL, testenv.MariaDB} {
		b.Run(string(flavor), func(b *testing.B) {
			db := testenv.Shared(b, flavor).NewDatabase(b)
			db.Exec(b, `CREATE TABLE k (n int); INSERT INTO k WITH RECURSIVE c AS (SELECT 0 AS n UNION ALL SELECT n + 1 FROM c WHERE n < 999) SELECT n FROM c;
				CREATE TABLE t (id int PRIMARY KEY, email varchar(60), total decimal(9,2), born datetime);
				INSERT INTO t SELECT a.n * 1000 + b.n, CONCAT(MD5(a.n + b.n), '@example.com'), b.n / 4, '2020-01-01' + INTERVAL b.n HOUR FROM k a, k b ORDER BY 1`)
			d := open(b, db)
			b.Run("read", func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					must(b, d.Read(b.Context(), func(r engine.Reader) error {
						survey, err := r.Survey(b.Context())
						must(b, err)
						return r.ReadTable(b.Context(), survey.Catalog.Tables()[1], &collector{onRow: func() error { return nil }})
					}))
				}
			})
			b.Run("mysqldump and gzip", func(b *testing.B) {
				config := d.(*database).config
				for b.Loop() {
					dump := exec.CommandContext(b.Context(), db.Server.Tool("mysqldump"), "--no-defaults", "--host=127.0.0.1",
						"--port="+strconv.Itoa(db.Server.Port), "--user="+config.User, "--single-transaction", db.Name)
					dump.Env, dump.Stdout = []string{"MYSQL_PWD=" + config.Passwd}, gzip.NewWriter(io.Discard)
					must(b, dump.Run())
				}
			})
			b.Run("version", func(b *testing.B) {
				for b.Loop() {
					_, err := d.Version(b.Context())
					must(b, err)
				}
			})
		})
	}
}
