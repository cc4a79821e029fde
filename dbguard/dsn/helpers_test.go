package dsn_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"uhoh/dbguard/dsn"
	"uhoh/recovery"
	"uhoh/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// project makes a folder with these files, which is also the home, and an environment of these variables alone.
func project(t testing.TB, files, env map[string]string) dsn.Options {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(content), 0o600))
	}
	return dsn.Options{Dir: dir, LookupEnv: func(name string) (string, bool) {
		if name == "HOME" {
			return dir, true
		}
		value, ok := env[name]
		return value, ok
	}}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parse(t *testing.T, input string, o dsn.Options) dsn.Target {
	t.Helper()
	target, err := dsn.Parse(input, o)
	if err != nil {
		t.Fatalf("Parse(%q): %v", input, err)
	}
	return target
}

// login is what a driver reads from Conn.
type login struct {
	engine                   dsn.Engine
	user, password, database string
	address                  string
}

func pg(user, password, address, database string) login {
	return login{dsn.Postgres, user, password, database, address}
}

func my(user, password, address, database string) login {
	return login{dsn.MySQL, user, password, database, address}
}

// loginOf also holds that Conn sends the server nothing that it might reject.
func loginOf(t *testing.T, target dsn.Target) login {
	t.Helper()
	if target.Engine == dsn.MySQL {
		config, err := dsn.MySQLConfig(target.Conn)
		must(t, err)
		if len(config.Params) > 0 || config.ParseTime {
			t.Errorf("the application's options reach the driver: %s", target.Conn)
		}
		return my(config.User, config.Passwd, config.Addr, config.DBName)
	}
	config, err := pgconn.ParseConfig(target.Conn)
	must(t, err)
	if len(config.RuntimeParams) > 0 {
		t.Errorf("the application's options reach the server: %v", config.RuntimeParams)
	}
	_, address := pgconn.NetworkAddress(config.Host, config.Port)
	return pg(config.User, config.Password, address, config.Database)
}

func expectLogins(t *testing.T, o dsn.Options, cases map[string]login) {
	t.Helper()
	for input, want := range cases {
		target, err := dsn.Parse(input, o)
		if err != nil {
			t.Errorf("Parse(%q): %v", input, err)
		} else if got := loginOf(t, target); got != want || target.User != want.user || target.Database != want.database {
			t.Errorf("Parse(%q) = %v\n got %+v\nwant %+v", input, target, got, want)
		}
	}
}

// expectRefusal holds every error to the contract. Tests spell passwords with "s3cret".
func expectRefusal(t *testing.T, input string, err error, cause string) {
	t.Helper()
	if !errors.Is(err, recovery.ErrUsage) {
		t.Errorf("%q: got %v, want a usage error", input, err)
		return
	}
	message, hint := err.Error(), recovery.Hint(err)
	if !strings.Contains(message, cause) || hint == "" || strings.Contains(message+hint, "\n") || strings.Contains(message+hint, "s3cret") {
		t.Errorf("%q: got %q with the hint %q, want one line with %q, a hint and no password", input, message, hint, cause)
	}
}
