package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Knex prepares a run of that migration tool, with its PostgreSQL driver.
func Knex(tb testing.TB, args ...string) *exec.Cmd {
	tb.Helper()
	modules := filepath.Join(cacheDir(), "knex", "node_modules")
	program := filepath.Join(modules, ".bin", "knex")
	if _, err := os.Stat(program); err != nil {
		checkAvailable(tb, fmt.Errorf("knex is %w", errMissing))
	}
	cmd := command(program, args...)
	cmd.Env = append(cmd.Env, "NODE_PATH="+modules)
	return cmd
}

// Alembic prepares a run of that migration tool, as Debian installs it.
func Alembic(tb testing.TB, args ...string) *exec.Cmd {
	tb.Helper()
	const python = "/usr/bin/python3"
	if command(python, "-c", "import alembic, psycopg2").Run() != nil {
		checkAvailable(tb, fmt.Errorf("alembic is %w", errMissing))
	}
	return command(python, append([]string{"-B", "-m", "alembic"}, args...)...)
}
