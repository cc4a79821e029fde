// Package sqlitetest gives tests another process that uses a database.
package sqlitetest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"

	"uhoh/testenv"
)

// Application is a sqlite3 process with a connection. It never waits for a lock, and ends at its first error.
type Application struct {
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Scanner
	errors bytes.Buffer
}

// Start returns an Application that ends with the test.
func Start(t *testing.T, db *testenv.Database) *Application {
	t.Helper()
	a := &Application{cmd: exec.CommandContext(t.Context(), db.Server.Tool("sqlite3"), "-init", os.DevNull, "-batch", "-bail", db.DSN)}
	in, inErr := a.cmd.StdinPipe()
	out, outErr := a.cmd.StdoutPipe()
	a.in, a.out, a.cmd.Stderr = in, bufio.NewScanner(out), &a.errors
	if err := errors.Join(inErr, outErr, a.cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(a.Crash)
	return a
}

// Pid is the process's id.
func (a *Application) Pid() int { return a.cmd.Process.Pid }

// Run returns once the statements have ended.
func (a *Application) Run(sql string) error {
	_, _ = fmt.Fprintf(a.in, "%s\nSELECT 'done';\n", sql)
	for a.out.Scan() {
		if a.out.Text() == "done" {
			return nil
		}
	}
	_ = a.cmd.Wait()
	return fmt.Errorf("the application failed: %s", &a.errors)
}

// Quit closes the connection in good order.
func (a *Application) Quit() error { return errors.Join(a.in.Close(), a.cmd.Wait()) }

// Crash kills the process.
func (a *Application) Crash() {
	_ = a.cmd.Process.Kill()
	_ = a.cmd.Wait()
}
