package main

import (
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"uhoh/testenv"
)

func TestRowsAndPasswordsAreNeverInPlainText(t *testing.T) {
	t.Parallel()
	const marker, wrongPassword = "zq7marker", "zq7password"
	testenv.Each(t, testenv.Flavors, func(t *testing.T, db *testenv.Database) {
		temporary := t.TempDir()
		u := newUser(t).withDaemon()
		u.env = append(u.env, "TMPDIR="+temporary)
		secrets := []string{marker, wrongPassword}
		inspect := func(place, text string) {
			for _, secret := range secrets {
				if strings.Contains(text, secret) {
					t.Errorf("%s holds %s:\n%.2000q", place, secret, text)
				}
			}
		}
		if login, _ := url.Parse(db.URL); db.Flavor != testenv.SQLite {
			password, _ := login.User.Password()
			secrets, login.User = append(secrets, password), url.UserPassword(login.User.Username(), wrongPassword)
			output, err := u.try("db", "add", login.String())
			if inspect("a refused login", output); err == nil {
				t.Error("a wrong password was accepted")
			}
		}
		db.Exec(t, "CREATE TABLE vault (name varchar(40) PRIMARY KEY, value text); INSERT INTO vault VALUES ('zq7marker-key', 'zq7marker-value')")
		inspect("db add", u.run("db", "add", db.URL, "--name", "app", "--local"))
		db.Exec(t, "DROP TABLE vault")
		u.awaitLog("dropped table vault")
		u.expect(marker+"-value", "recover", "2")
		u.run("recover", "2", "--export", filepath.Join(temporary, "fix.age"))
		for _, command := range []string{"status", "db list", "db test", "db events", "show 2", "db diff app", "db baseline", "gc", "doctor"} {
			inspect(command, u.run(strings.Fields(command)...)+u.run(strings.Fields(command+" --json")...))
		}
		u.run("recover", "2", "--where", "name = 'zq7marker-key'", "--apply")
		inspect("timeline", u.run("timeline", "--json"))

		u.run("stop")
		for _, root := range []string{u.dir, temporary} {
			u.check(filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
				if err != nil || entry.IsDir() {
					return err
				}
				text, err := os.ReadFile(path)
				inspect(path, string(text))
				return err
			}))
		}
	})
}
