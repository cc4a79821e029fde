package testenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"
)

var dockerRuns = sync.OnceValue(func() bool {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	return runtime.GOOS != "windows" &&
		exec.CommandContext(ctx, "docker", "compose", "version").Run() == nil &&
		exec.CommandContext(ctx, "docker", "info").Run() == nil
})

// container runs one service of docker-compose.yml as a project of its own.
// The server has the same port inside and out, so that the container's clients
// take the same addresses as the tests do.
type container struct {
	owner   *Server
	project []string
	janitor *janitor
}

func newContainer(s *Server) (*container, error) {
	root, err := moduleRoot()
	if err != nil {
		return nil, err
	}
	c := &container{owner: s, project: []string{
		"compose", "--file", filepath.Join(root, "docker-compose.yml"), "--project-name", "uhoh-test-" + randomName(),
	}}
	tools := []string{"mysql", "mysqldump"}
	if s.Flavor.Engine() == "postgres" {
		tools = []string{"psql", "pg_dump", "pg_restore", "pgbench"}
	}
	for _, name := range tools {
		if err := c.writeTool(name); err != nil {
			return nil, err
		}
	}
	c.janitor, err = newJanitor(`rm -rf "$1"; shift; docker "$@" down --volumes --timeout 0`, append([]string{s.dir}, c.project...)...)
	return c, err
}

// writeTool writes a script that runs the container's client.
func (c *container) writeTool(name string) error {
	script := "#!/bin/sh\nexec docker"
	for _, arg := range c.project {
		script += " '" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
	}
	script += fmt.Sprintf(` exec -T -e MYSQL_PWD="$MYSQL_PWD" %s %s "$@"`+"\n", c.owner.Flavor, toolName(c.owner.Flavor, name))
	return os.WriteFile(c.tool(name), []byte(script), 0o700)
}

func (c *container) compose(args ...string) error {
	cmd := command("docker", c.project...)
	cmd.Args = append(cmd.Args, args...)
	cmd.Env = append(cmd.Env, fmt.Sprintf("UHOH_%s_PORT=%d", strings.ToUpper(string(c.owner.Flavor)), c.owner.Port))
	_, err := output(cmd, nil)
	return err
}

func (c *container) start() error {
	return c.compose("up", "--detach", "--wait", string(c.owner.Flavor))
}

func (c *container) stop() error             { return c.compose("stop") }
func (c *container) wipe() error             { return c.compose("down", "--volumes") }
func (c *container) remove()                 { c.janitor.sweep() }
func (c *container) tool(name string) string { return filepath.Join(c.owner.dir, name) }
