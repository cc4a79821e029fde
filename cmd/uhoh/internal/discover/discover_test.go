//go:build unix

package discover

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"uhoh/dbguard/dsn"
)

type files map[string]string

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newProject(t *testing.T, contents files) string {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); databaseName.MatchString(name) {
			t.Setenv(name, "")
			must(t, os.Unsetenv(name))
		}
	}
	root := t.TempDir()
	t.Setenv("HOME", root)
	for name, content := range contents {
		must(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o600))
	}
	return root
}

// follow runs command in a real shell, and reads what arrives as `uhoh db add` does.
func follow(t *testing.T, root, command string) (dsn.Target, error) {
	bin := t.TempDir()
	must(t, os.WriteFile(filepath.Join(bin, "uhoh"), []byte("#!/bin/sh\nprintf '%s\\0' \"$PGPASSWORD\" \"$MYSQL_PWD\" \"$DATABASE_URL\" \"$@\""), 0o700))
	shell := exec.Command("sh", "-c", command)
	shell.Dir, shell.Env = root, append(os.Environ(), "PATH="+bin+":"+os.Getenv("PATH"))
	out, err := shell.Output()
	must(t, err)
	words := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00")
	env, args := files{"PGPASSWORD": words[0], "MYSQL_PWD": words[1], "DATABASE_URL": words[2]}, words[5:]
	o := dsn.Options{Dir: root, LookupEnv: func(name string) (string, bool) { return env[name], env[name] != "" }}
	if args[0] == "--env" {
		return dsn.FromEnv(args[1], o)
	}
	return dsn.Parse(strings.Join(args, "\n"), o)
}

const postgresService = "services:\n  db:\n    image: postgres:17\n    ports: ['5433:5432']\n"

func TestDatabases(t *testing.T) {
	// Every password holds "hunter". Each line wanted is a file, a location and the password that the command finds.
	for name, c := range map[string]struct {
		files   files
		want    []string
		command string // a part of the last one
	}{
		"a .env": {
			files{".env": "\ufeffDB_PASS=hunter2\r\nexport DATABASE_URL=\"postgresql://u:${DB_PASS}@localhost/app?schema=public\" # dev\r\nDIRECT_URL=postgres://u:hunter2@127.0.0.1/app\r\n"},
			[]string{".env postgres://u@localhost:5432/app hunter2"}, "uhoh db add --env DATABASE_URL",
		},
		"other syntaxes": {
			files{".env": "A_DSN=u:hunter2@tcp(h:3307)/a\nB_DB='Host=h;Database=b;Username=u;Password=hunter3'"},
			[]string{".env mysql://u@h:3307/a hunter2", ".env postgres://u@h:5432/b hunter3"}, "--env B_DB",
		},
		"not databases": {
			files{".env.example": "A=postgres://u@h/a", ".env.local.sample": "A=postgres://u@h/b", "x.json": "",
				".env": "A=redis://h\nB=https://h/x\nDB_CONFIG=x.json\nDB_PASSWORD=user=hunter2\nDB_HOST=localhost\n#C=mysql://u@h/c\nD=file:./gone.db\nE=postgres://${MISSING}/e"},
			nil, "",
		},
		"overridden by .env.local": {
			files{".env": "URL=mysql://u:hunter2@h/a\n", ".env.local": "URL=mysql://u:hunter3@h/b\n"},
			[]string{".env mysql://u@h:3306/a hunter2", ".env.local mysql://u@h:3306/b hunter3"}, "--env URL",
		},
		"a file that --env does not read": {
			files{".env.it's $(prod)": "export URL='postgres://u:hunter$2#@h/a?sslmode=require'\r\n"},
			[]string{".env.it's $(prod) postgres://u@h:5432/a hunter$2#"}, "sed -n",
		},
		"no way to fetch the password": {
			files{".env.test": "URL=postgres://u:hunter2@h/a?sslmode=require # tests"},
			[]string{".env.test postgres://u@h:5432/a (asks)"}, "'postgres://u:[YOUR-PASSWORD]@h:5432/a?sslmode=require'",
		},
		"SQLite": {
			files{".env": "A=file:./a.db", ".env.test": "A=sqlite:///b c.db", "a.db": "", "b c.db": ""},
			[]string{".env a.db ", ".env.test b c.db "}, "b c.db'",
		},
		"a service": {
			files{"compose.yaml": postgresService + "    environment:\n      POSTGRES_USER: o'$$x\n      POSTGRES_PASSWORD: \"hunter/%41@\"\n"},
			[]string{"compose.yaml postgres://o'$x@localhost:5433/o'$x hunter/%41@"}, "PGPASSWORD=",
		},
		"a service with variables": {
			files{".env": "DB_PASSWORD=hunter2\nPOSTGRES_DB=shop", "docker-compose.yml": "services:\n  db:\n    image: docker.io/postgis/postgis\n" +
				"    ports: ['127.0.0.1:${DB_PORT:-${DB_OTHER:-6000}}:5432/tcp']\n    environment: [POSTGRES_PASSWORD=$DB_PASSWORD, POSTGRES_DB]"},
			[]string{"docker-compose.yml postgres://postgres@127.0.0.1:6000/shop hunter2"}, "${DB_PASSWORD}",
		},
		"a service that trusts": {
			files{"compose.yml": postgresService + "    environment: {POSTGRES_HOST_AUTH_METHOD: trust}"},
			[]string{"compose.yml postgres://postgres@localhost:5433/postgres "}, "uhoh db add postgres://postgres@localhost:5433/postgres",
		},
		"servers on ports of their own": {
			files{"compose.yml": "services:\n  a: {image: postgres, command: -p 6000, ports: ['6001:6000'], environment: {POSTGRES_HOST_AUTH_METHOD: trust}}\n" +
				"  b: {image: mysql, command: ['--port=${DB_PORT:-6002}'], network_mode: host, environment: {MYSQL_DATABASE: b, MYSQL_ALLOW_EMPTY_PASSWORD: yes}}"},
			[]string{"compose.yml postgres://postgres@localhost:6001/postgres ", "compose.yml mysql://root@localhost:6002/b "}, "mysql://root@localhost:6002/b",
		},
		"a service with a secret": {
			files{"compose.yml": postgresService + "    environment: {POSTGRES_PASSWORD_FILE: /run/secrets/db}"},
			[]string{"compose.yml postgres://postgres@localhost:5433/postgres (asks)"}, placeholder,
		},
		"anchors, an override and an env_file": {
			files{".env.db": "MARIADB_PASSWORD=hunter2\n", "compose.override.yaml": "services: {db: {ports: !override [{target: 3306, published: 3307}]}}",
				"compose.yaml": "x-env: &env {MARIADB_USER: u}\nservices:\n  db:\n    image: mariadb\n    env_file: [{path: .env.db}]\n    environment: {<<: *env, MARIADB_DATABASE: 007}"},
			[]string{"compose.override.yaml mysql://u@localhost:3307/007 hunter2"}, "MYSQL_PWD=",
		},
		"two services with one setting": {
			files{"docker-compose.test.yml": "services:\n  a:\n    image: mysql\n    ports: [3307:3306]\n    environment:\n    - MYSQL_DATABASE=a\n    - MYSQL_ROOT_PASSWORD=hunter2\n" +
				"  b:\n    build: db\n    ports: [3308:3306]\n    environment:\n    - MYSQL_DATABASE=b\n    - MYSQL_ROOT_PASSWORD=hunter3\n"},
			[]string{"docker-compose.test.yml mysql://root@localhost:3307/a hunter2", "docker-compose.test.yml mysql://root@localhost:3308/b hunter3"}, "sed -n '13s/",
		},
		"hosts that only containers know": {
			files{".env": "URL=postgres://postgres:hunter2@db/shop\nURL2=mysql://u@host.docker.internal/a\nURL3=mysql://u@hidden/b",
				"compose.yaml": postgresService + "    environment:\n      POSTGRES_DB: shop\n      POSTGRES_PASSWORD: hunter2\n" +
					"  hidden: {image: mysql, ports: [3306], environment: {MYSQL_DATABASE: b}}\n  web: {image: postgrest, ports: ['80:5432'], environment: {URL: 'postgres://postgres:hunter2@db:5432/other'}}"},
			[]string{".env postgres://postgres@localhost:5433/shop hunter2", ".env mysql://u@localhost:3306/a ", "compose.yaml postgres://postgres@localhost:5433/other hunter2"}, "PGPASSWORD=",
		},
	} {
		t.Run(name, func(t *testing.T) {
			root := newProject(t, c.files)
			found := Databases(root)
			var got []string
			for _, f := range found {
				target, err := follow(t, root, f.Command)
				password := passwordOf(target)
				if err != nil && strings.Contains(err.Error(), "placeholder") {
					password = "(asks)"
				} else if err != nil || target.String() != f.Location || target.Address() != f.Address || string(target.Engine) != f.Engine {
					t.Errorf("%s reaches %v, %v", f.Command, target, err)
				}
				got = append(got, f.File+" "+strings.TrimPrefix(f.Location, root+"/")+" "+password)
			}
			if !slices.Equal(got, c.want) || len(found) > 0 && !strings.Contains(found[len(found)-1].Command, c.command) {
				t.Errorf("got  %q\nwant %q\n%+v", got, c.want, found)
			}
			encoded, err := json.Marshal(found)
			if must(t, err); strings.Contains(fmt.Sprint(found), "hunter") || strings.Contains(string(encoded), "ddress") {
				t.Errorf("reveals too much: %s", encoded)
			}
		})
	}
}

func TestExportedVariableDoesNotRedirectTheCommand(t *testing.T) {
	root := newProject(t, files{".env": "DATABASE_URL=postgres://u:hunter2@h/dev"})
	t.Setenv("DATABASE_URL", "postgres://u@h/production")
	if target, err := follow(t, root, Databases(root)[0].Command); err != nil || target.Database != "dev" {
		t.Errorf("reaches %v, %v", target, err)
	}
}

func TestBadFilesAreSkipped(t *testing.T) {
	doubling, aliases := "A0=x\n", "a0: &a0 {A: x}\n"
	for i := range 60 {
		doubling += fmt.Sprintf("A%d=${A%d}${A%[2]d}\n", i+1, i)
		aliases += fmt.Sprintf("a%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i+1, i)
	}
	root := newProject(t, files{
		".env.doubling": doubling + "DB=postgres://u@h/${A60}", ".env.good": "A=postgres://u@h/good", ".env.binary": "\xff\xfe\x00\xd8=",
		".env.huge":   "A=postgres://u@h/huge\n" + strings.Repeat("#", maxFileSize),
		"compose.yml": "services: [", "compose.a.yml": aliases + "services: {db: {environment: *a60}}",
		"compose.b.yml": "services: {a: 1, b: ~, c: {ports: 2}, d: &d {env_file: [[], .env], ports: [~, [], {}], environment: *d}, e: {environment: ~}}",
	})
	must(t, syscall.Mkfifo(filepath.Join(root, ".env"), 0o600))
	must(t, os.Mkdir(filepath.Join(root, ".env.local"), 0o700))
	if found := Databases(root); len(found) != 1 || found[0].File != ".env.good" {
		t.Errorf("%+v", found)
	}
	if found := Databases(filepath.Join(root, "gone")); found != nil {
		t.Errorf("%+v", found)
	}
}
