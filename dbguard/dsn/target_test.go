package dsn_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"uhoh/dbguard/dsn"
)

func TestStringAndName(t *testing.T) {
	o := project(t, map[string]string{"dev.v2.sqlite3": ""}, nil)
	for input, want := range map[string][2]string{
		"postgresql://u:s3cret@[::1]/app?schema=a": {"postgres://u@[::1]:5432/app", "app"},
		"host=/sock user=u password=s3cret":        {"postgres://u@/u?host=/sock&port=5432", "u"},
		"u:s3cret@tcp(h)/shop":                     {"mysql://u@h:3306/shop", "shop"},
		"u:s3cret@unix(/my.sock)/shop":             {"mysql://u@/shop?socket=/my.sock", "shop"},
		"dev.v2.sqlite3":                           {filepath.Join(o.Dir, "dev.v2.sqlite3"), "dev.v2"},
	} {
		target := parse(t, input, o)
		if got := [2]string{target.String(), target.Name()}; got != want {
			t.Errorf("%s: got %q, want %q", input, got, want)
		}
		if printed := fmt.Sprintf("%v %+v %#v", target, target, target); strings.Contains(printed, "s3cret") {
			t.Errorf("the password is printed: %s", printed)
		}
	}
}

func TestAddress(t *testing.T) {
	o := project(t, map[string]string{"data/a.db": "", "data/b.db": ""}, nil)
	must(t, os.Symlink("data", filepath.Join(o.Dir, "link")))
	must(t, os.Symlink("data/a.db", filepath.Join(o.Dir, "alias.db")))
	o.MayNotExist = true
	groups := [][]string{
		{"postgres://a:b@localhost/app", "pg://127.0.0.1:5432/app?schema=x", "postgres://[::1]/app", "postgres:///app", "host=/run/postgresql dbname=app"},
		{"postgres://localhost:5433/app"},
		{"postgres://127.0.0.2/app"},
		{"postgres://localhost/App"},
		{"postgres://DB.example/app", "postgres://db.example./app"},
		{"mysql://localhost/app", "u:p@tcp(127.0.0.1)/app", "u@unix(/tmp/mysql.sock)/app"},
		{"data/a.db", "link/a.db", "alias.db"},
		{"data/b.db"},
		{"data/gone.db", "link/gone.db"},
	}
	seen := map[string]bool{}
	for _, group := range groups {
		address := parse(t, group[0], o).Address()
		if seen[address] {
			t.Errorf("%s shares the address %s with another database", group[0], address)
		}
		seen[address] = true
		for _, input := range group[1:] {
			if got := parse(t, input, o).Address(); got != address {
				t.Errorf("%s is at %s, want %s", input, got, address)
			}
		}
	}
}

func TestHint(t *testing.T) {
	noSuchHost := fmt.Errorf("connect: %w", &net.OpError{Op: "dial", Err: &net.DNSError{IsNotFound: true}})
	for _, c := range []struct {
		host string
		err  error
		want string
	}{
		{"db", noSuchHost, "Compose service name, which only containers can resolve; use localhost and the published port (docker compose port db 5432)"},
		{"host.docker.internal", noSuchHost, "use localhost"},
		{"db.example", noSuchHost, "spelling"},
		{"db.example", context.DeadlineExceeded, "did not answer in time"},
		{"/sock", &net.OpError{Op: "dial", Err: os.ErrNotExist}, "no server has a socket"},
		{"db", errors.New("syntax error"), ""},
		{"db", nil, ""},
	} {
		got := dsn.Target{Engine: dsn.Postgres, Host: c.host, Port: 5432}.Hint(c.err)
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s, %v: got %q, want %q", c.host, c.err, got, c.want)
		}
	}
}
