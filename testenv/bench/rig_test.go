//go:build linux

package bench

import (
	"cmp"
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"uhoh/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// rig is a database with one large table, and the binary with a data directory.
type rig struct {
	*testing.B
	db           *testenv.Database
	rows         int
	binary, data string
	scratch      string
	peakKiB      int64
}

func newRig(b *testing.B, binary string) *rig {
	rows, _ := strconv.Atoi(cmp.Or(os.Getenv("UHOH_BENCH_ROWS"), "1000000"))
	r := &rig{B: b, rows: rows, binary: binary, scratch: b.TempDir()}
	r.data = filepath.Join(r.scratch, "data")
	b.Cleanup(func() { r.uhoh("stop") })
	return r
}

func build(b *testing.B) (binary string) {
	binary = filepath.Join(b.TempDir(), "uhoh")
	if out, err := exec.Command("go", "build", "-o", binary, "uhoh/cmd/uhoh").CombinedOutput(); err != nil {
		b.Fatal(err, string(out))
	}
	return binary
}

// each gives every flavor that UHOH_TEST_FLAVORS leaves in a server of its own.
func each(b *testing.B, flavors []testenv.Flavor, run func(*rig)) {
	binary, chosen := build(b), os.Getenv("UHOH_TEST_FLAVORS")
	for _, flavor := range flavors {
		if chosen != "" && !slices.Contains(strings.Split(chosen, ","), string(flavor)) {
			continue
		}
		b.Run(string(flavor), func(b *testing.B) {
			db := testenv.Private(b, flavor).NewDatabase(b)
			r := newRig(b, binary)
			r.db = db
			run(r)
			b.ReportMetric(0, "ns/op")
		})
	}
}

// eachMode fills the large table of every flavor, to be guarded without its feed and with it.
func eachMode(b *testing.B, run func(r *rig, mode string)) {
	feeds := map[string]string{"postgres": "triggers", "mysql": "binlog", "sqlite": "wal"}
	for _, kind := range []string{"snapshot", "feed"} {
		b.Run(kind, func(b *testing.B) {
			each(b, testenv.Flavors, func(r *rig) {
				if r.fill(); kind == "feed" {
					run(r, feeds[r.db.Flavor.Engine()])
				} else {
					run(r, kind)
				}
			})
		})
	}
}

// application returns one connection that stays open. It puts SQLite in WAL mode, and never waits for a lock there.
func (r *rig) application() *sql.DB {
	app := r.db.Open(r)
	app.SetMaxOpenConns(1)
	if r.db.Flavor == testenv.SQLite {
		r.sender(app)("PRAGMA journal_mode = WAL; PRAGMA busy_timeout = 0; PRAGMA synchronous = NORMAL; UPDATE big SET amount = -1 WHERE id = 1")
	}
	return app
}

func (r *rig) sender(app *sql.DB) func(statement string) {
	return func(statement string) {
		if _, err := app.Exec(statement); err != nil {
			r.Fatal("the application failed: ", err)
		}
	}
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// fill makes a table of about 100 bytes a row, a third of them incompressible.
func (r *rig) fill() {
	const create = "CREATE TABLE big (id %s PRIMARY KEY, email varchar(80) NOT NULL, token varchar(32), amount int, created %s);"
	switch r.db.Flavor.Engine() {
	case "postgres":
		r.db.Exec(r, fmt.Sprintf(create+`INSERT INTO big SELECT n, 'user' || n || '@example.com', md5(n::text), n * 7 %% 100000,
			timestamp '2020-01-01' + n * interval '1 s' FROM generate_series(1, %d) n; VACUUM ANALYZE big`, "int", "timestamp", r.rows))
	case "mysql":
		r.db.Exec(r, fmt.Sprintf(create+`CREATE TABLE d (n int); INSERT INTO d VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
			CREATE TABLE k AS SELECT a.n * 100 + b.n * 10 + c.n AS n FROM d a, d b, d c;
			INSERT INTO big SELECT n, concat('user', n, '@example.com'), md5(n), n * 7 %% 100000, '2020-01-01' + INTERVAL n SECOND
			FROM (SELECT 1 + a.n * 1000000 + b.n * 1000 + c.n AS n FROM k a, k b, k c WHERE a.n * 1000000 < %[3]d) s WHERE n <= %[3]d ORDER BY n;
			DROP TABLE d, k`, "int", "datetime", r.rows))
	default:
		r.db.Exec(r, fmt.Sprintf(create+`INSERT INTO big SELECT value, 'user' || value || '@example.com', lower(hex(randomblob(16))), value * 7 %% 100000,
			datetime('2020-01-01', value || ' seconds') FROM generate_series(1, %d)`, "INTEGER", "text", r.rows))
	}
	// The servers do not sync, so the first command that does would wait for their pages too.
	syscall.Sync()
}

func (r *rig) refill() {
	r.db.Exec(r, "DROP TABLE big")
	r.fill()
}

func (r *rig) expectAllRows() {
	r.Helper()
	if got := r.db.Query(r, "SELECT count(*) FROM big"); got != strconv.Itoa(r.rows) {
		r.Fatalf("%s rows came back", got)
	}
}

func (r *rig) run(cmd *exec.Cmd) (time.Duration, string) {
	r.Helper()
	start := time.Now()
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatal(cmd.Args, err, string(out))
	}
	return time.Since(start), string(out)
}

func (r *rig) command(args ...string) *exec.Cmd {
	cmd := exec.Command(r.binary, args...)
	cmd.Env = append(os.Environ(), "UHOH_DIR="+r.data, "UHOH_NO_DAEMON=1", "UHOH_FREE_PORTS=1")
	return cmd
}

// uhoh times a command, and notes its memory.
func (r *rig) uhoh(args ...string) time.Duration {
	r.Helper()
	cmd := r.command(args...)
	took, _ := r.run(cmd)
	r.peakKiB = max(r.peakKiB, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	return took
}

// peer times a shell pipeline. $1 is the tool, $2 a scratch file, and the rest the way to the database.
func (r *rig) peer(tool, pipeline string) time.Duration {
	r.Helper()
	target := []string{r.db.URL}
	if r.db.Flavor.Engine() == "mysql" {
		user, rest, _ := strings.Cut(r.db.DSN, ":")
		password, _, _ := strings.Cut(rest, "@")
		target = []string{"--no-defaults", "-h127.0.0.1", fmt.Sprint("-P", r.db.Server.Port), "-u" + user, "-p" + password, r.db.Name}
	}
	script := `set -o pipefail; tool=$1 file=$2; shift 2; ` + pipeline
	took, _ := r.run(exec.Command("bash", slices.Concat([]string{"-c", script, "peer", r.db.Server.Tool(tool), filepath.Join(r.scratch, "dump")}, target)...))
	return took
}

func (r *rig) peerDump() time.Duration {
	switch r.db.Flavor.Engine() {
	case "postgres":
		return r.peer("pg_dump", `"$tool" -Fc -f "$file" "$@"`)
	case "mysql":
		return r.peer("mysqldump", `"$tool" "$@" | gzip >"$file"`)
	}
	return r.peer("sqlite3", `"$tool" "$@" .dump | gzip >"$file"`)
}

func (r *rig) peerRestore() time.Duration {
	r.db.Exec(r, "DROP TABLE big")
	switch r.db.Flavor.Engine() {
	case "postgres":
		return r.peer("pg_restore", `"$tool" -d "$@" "$file"`)
	case "mysql":
		return r.peer("mysql", `gunzip <"$file" | "$tool" "$@"`)
	}
	return r.peer("sqlite3", `gunzip <"$file" | "$tool" "$@"`)
}

// stored adds up the data directory.
func (r *rig) stored() (bytes int64) {
	err := filepath.WalkDir(r.data, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var info fs.FileInfo
			if info, err = entry.Info(); err == nil {
				bytes += info.Size()
			}
		}
		return err
	})
	if err != nil {
		r.Fatal(err)
	}
	return bytes
}

// daemonFile reads one of the kernel's files about the daemon.
func (r *rig) daemonFile(name string) string {
	pid, err := os.ReadFile(filepath.Join(r.data, "daemon.pid"))
	if err != nil {
		r.Fatal(err)
	}
	text, err := os.ReadFile(filepath.Join("/proc", strings.TrimSpace(string(pid)), name))
	if err != nil {
		r.Fatal(err)
	}
	return string(text)
}

// daemonKiB returns a line of its status, such as VmRSS.
func (r *rig) daemonKiB(field string) (size int64) {
	_, rest, _ := strings.Cut(r.daemonFile("status"), field+":")
	if _, err := fmt.Sscan(rest, &size); err != nil {
		r.Fatal(err)
	}
	return size
}

func (r *rig) report(name string, took, peer time.Duration) {
	r.ReportMetric(took.Seconds(), name+"-s")
	r.ReportMetric(took.Seconds()/peer.Seconds(), name+"/peer")
}
