package dsn_test

import (
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

func TestLibpqPrecedence(t *testing.T) {
	o := project(t, map[string]string{
		".pgpass":          "other:*:*:*:no\nlocalhost:5432:app:u:from\\:file\n",
		"passwords":        "*:*:*:*:named\n",
		".pg_service.conf": "[dev]\nhost=service\ndbname=app\n",
	}, map[string]string{"PGHOST": "env", "PGUSER": "u", "PGDATABASE": "envdb"})
	expectLogins(t, o, map[string]login{
		"postgres://":                       pg("u", "", "env:5432", "envdb"),
		"postgres://localhost/app":          pg("u", "from:file", "localhost:5432", "app"),
		"postgres://u:p@localhost/app":      pg("u", "p", "localhost:5432", "app"),
		"host=/run/postgresql dbname=app":   pg("u", "from:file", "/run/postgresql/.s.PGSQL.5432", "app"),
		"postgres://h/a?passfile=passwords": pg("u", "named", "h:5432", "a"),
		"service=dev":                       pg("u", "", "service:5432", "app"),
		"postgres://h?service=dev":          pg("u", "", "h:5432", "app"),
	})
}

func TestConnIgnoresTheLaterEnvironment(t *testing.T) {
	target := parse(t, "postgres://u@h/app", project(t, nil, nil))
	other := project(t, map[string]string{".pgpass": "*:*:*:*:other"}, nil)
	for name, value := range map[string]string{"HOME": other.Dir, "PGPORT": "1", "PGPASSWORD": "other", "PGSSLMODE": "verify-full", "PGSSLROOTCERT": "/none"} {
		t.Setenv(name, value)
	}
	if got, want := loginOf(t, target), pg("u", "", "h:5432", "app"); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestServerOptionsAndStandbysAreKept(t *testing.T) {
	target := parse(t, "postgres://u@a:1,b/app?sslmode=disable&options=-c%20role%3Dx", project(t, nil, nil))
	config, err := pgconn.ParseConfig(target.Conn)
	must(t, err)
	if got := config.RuntimeParams["options"]; got != "-c role=x" {
		t.Errorf("options = %q", got)
	}
	if len(config.Fallbacks) != 1 || *config.Fallbacks[0] != (pgconn.FallbackConfig{Host: "b", Port: 5432}) {
		t.Errorf("the second host is lost: %s", target.Conn)
	}
}
