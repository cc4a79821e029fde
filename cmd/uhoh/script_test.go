package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"uhoh/testenv"
)

// shop is the database that every script finds at shop.db.
const shop = `
CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT NOT NULL, plan TEXT);
CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT);
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200) INSERT INTO users SELECT i, 'user' || i, 'free' FROM n;
INSERT INTO notes VALUES (1, 'first'), (2, 'second');`

// TestScripts runs testdata/*.txtar, with these commands besides testscript's own:
//
//	uhoh ARGS        must succeed
//	fails CODE ARGS  must exit with CODE, after one line of error and a hint
//	sql QUERY [FILE] runs sqlite3, on shop.db by default
//	intact [FILE]    the database must dump as shop.db did at the start
//	each GLOB ARGS   runs a program once for each file, given last
//	field VAR [KEY]  sets VAR to the first KEY in the JSON just printed, or to all that was printed
//
// The condition [root] holds for the superuser.
func TestScripts(t *testing.T) {
	testenv.Shared(t, testenv.SQLite) // skips or fails without sqlite3
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(append(env.Vars, programEnv...), "PROGRAM="+program, "UHOH_NO_DAEMON=1", "UHOH_DIR="+filepath.Join(env.WorkDir, "data"))
			cmd := exec.Command("sqlite3", "-bail", "shop.db", shop, ".output original.sql", ".dump")
			cmd.Dir, cmd.Stderr = env.WorkDir, os.Stderr
			return cmd.Run()
		},
		Condition: func(name string) (bool, error) {
			if name != "root" {
				return false, errors.New("unknown condition " + name)
			}
			return os.Geteuid() == 0, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"uhoh":  func(ts *testscript.TestScript, _ bool, args []string) { ts.Check(ts.Exec(program, args...)) },
			"fails": fails, "sql": runSQL, "intact": intact, "each": each, "field": field,
		},
	})
}

var errorFormat = regexp.MustCompile(`(?m)^uhoh: .+\nhint: .+\n\z`)

func fails(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(program, args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
	if !errorFormat.MatchString(ts.ReadFile("stderr")) {
		ts.Fatalf("the error is not one line and a hint")
	}
}

func runSQL(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("sqlite3", "-bail", append(args, "shop.db")[1], args[0]))
}

func intact(ts *testscript.TestScript, negated bool, args []string) {
	runSQL(ts, false, append([]string{".dump"}, args...))
	sorted := func(name string) string {
		return strings.Join(slices.Sorted(strings.Lines(ts.ReadFile(name))), "")
	}
	if diff := testenv.Diff(sorted(filepath.Join(ts.Getenv("WORK"), "original.sql")), sorted("stdout")); (diff == "") == negated {
		ts.Fatalf("the difference from the original is %q", diff)
	}
}

func each(ts *testscript.TestScript, _ bool, args []string) {
	paths, _ := filepath.Glob(ts.MkAbs(args[0]))
	if len(paths) == 0 {
		ts.Fatalf("no file matches %s", args[0])
	}
	for _, path := range paths {
		ts.Check(ts.Exec(args[1], slices.Concat(args[2:], []string{path})...))
	}
}

func field(ts *testscript.TestScript, _ bool, args []string) {
	value := strings.TrimSpace(ts.ReadFile("stdout"))
	if len(args) > 1 {
		m := regexp.MustCompile(`(?m)^  "` + args[1] + `": "?(\w+)`).FindStringSubmatch(value)
		if m == nil {
			ts.Fatalf("there is no field %s", args[1])
		}
		value = m[1]
	}
	ts.Setenv(args[0], value)
}
