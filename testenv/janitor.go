package testenv

import (
	"fmt"
	"io"
	"os/exec"
)

// A janitor is a shell that cleans up after a test process however it ends:
// it waits for a pipe to close, which the kernel does even after SIGKILL.
type janitor struct {
	cmd  *exec.Cmd
	pipe io.WriteCloser
}

// newJanitor arranges for script to run with args, and with $pid set to the last watched process.
func newJanitor(script string, args ...string) (*janitor, error) {
	script = `pid=; while read -r line; do pid=$line; done; ` + script
	cmd := detach(exec.Command("sh", append([]string{"-c", script, "janitor"}, args...)...))
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &janitor{cmd, pipe}, cmd.Start()
}

func (j *janitor) watch(pid int) { fmt.Fprintln(j.pipe, pid) }

// forget keeps the janitor from signalling an id that another process may get.
func (j *janitor) forget() { fmt.Fprintln(j.pipe) }

// sweep runs the script now and waits for it.
func (j *janitor) sweep() {
	j.pipe.Close()
	_ = j.cmd.Wait() // Cleaning up is best effort.
}
