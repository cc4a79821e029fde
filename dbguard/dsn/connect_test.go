package dsn_test

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"uhoh/dbguard/dsn"
	"uhoh/testenv"
)

var servers = []testenv.Flavor{testenv.Postgres15, testenv.Postgres18, testenv.MySQL, testenv.MariaDB}

// connect returns the name of the database that the target's driver reaches.
func connect(target dsn.Target) (string, error) {
	driver, query := "pgx", "SELECT current_database()"
	if target.Engine == dsn.MySQL {
		driver, query = "mysql", "SELECT database()"
	}
	pool, err := sql.Open(driver, target.Conn)
	if err != nil {
		return "", err
	}
	defer pool.Close()
	var name string
	err = pool.QueryRow(query).Scan(&name)
	return name, err
}

func expectConnection(t *testing.T, input, database string) {
	t.Helper()
	if got, err := connect(parse(t, input, project(t, nil, nil))); err != nil || got != database {
		t.Errorf("%s reached %q: %v", input, got, err)
	}
}

func TestServersAcceptAwkwardPasswords(t *testing.T) {
	testenv.Each(t, servers, func(t *testing.T, db *testenv.Database) {
		create := "CREATE USER %[1]s PASSWORD '%[2]s';"
		if db.Flavor.Engine() == "mysql" {
			create = "SET sql_mode = NO_BACKSLASH_ESCAPES;\nCREATE USER %[1]s IDENTIFIED BY '%[2]s';\nGRANT SELECT ON " + db.Name + ".* TO %[1]s;\n"
		}
		var script strings.Builder
		for i, password := range awkwardPasswords {
			fmt.Fprintf(&script, create, fmt.Sprint(db.Name, i), strings.ReplaceAll(password, "'", "''"))
		}
		db.Exec(t, script.String())
		for i, password := range awkwardPasswords {
			user := fmt.Sprint(db.Name, i)
			expectConnection(t, db.As(user, password).URL, db.Name)
			expectConnection(t, fmt.Sprintf("%s://%s:%s@127.0.0.1:%d/%s?schema=public&connection_limit=1",
				db.Flavor.Engine(), user, password, db.Server.Port, db.Name), db.Name)
		}
	})
}

func TestServersAnswerOnTheirSockets(t *testing.T) {
	testenv.Each(t, servers, func(t *testing.T, db *testenv.Database) {
		if db.Server.Socket == "" {
			t.Skip("a server in a container has no socket here")
		}
		expectConnection(t, strings.Replace(db.URL, fmt.Sprint(":", db.Server.Port), ":1", 1)+"?socket="+db.Server.Socket, db.Name)
	})
}

func TestMySQLConnectsOverTLS(t *testing.T) {
	testenv.Each(t, []testenv.Flavor{testenv.MySQL}, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, fmt.Sprintf("CREATE USER %[1]s IDENTIFIED BY 'p' REQUIRE SSL; GRANT SELECT ON %[1]s.* TO %[1]s", db.Name))
		url := db.As(db.Name, "p").URL
		expectConnection(t, url+"?ssl-mode=REQUIRED", db.Name)
		expectHint(t, url+"?ssl-mode=VERIFY_CA", "not trusted")
	})
}

func expectHint(t *testing.T, input, want string) {
	t.Helper()
	target := parse(t, input, project(t, nil, nil))
	if _, err := connect(target); !strings.Contains(target.Hint(err), want) {
		t.Errorf("%s: %v has the hint %q, want %q", input, err, target.Hint(err), want)
	}
}

func TestHintsForRealFailures(t *testing.T) {
	testenv.Each(t, []testenv.Flavor{testenv.Postgres18, testenv.MariaDB}, func(t *testing.T, db *testenv.Database) {
		server := testenv.Private(t, db.Flavor)
		db = server.NewDatabase(t)
		expectHint(t, db.URL+"?password=wrong", "check the password")
		expectHint(t, db.URL+"x", "has no database")
		expectHint(t, db.URL+"?sslmode=require", "does not offer TLS")
		server.Stop(t)
		expectHint(t, db.URL, "nothing answers on 127.0.0.1")
	})
}
