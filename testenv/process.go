package testenv

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

const serverTimeout = 2 * time.Minute

// A recipe says how to run one product from local programs.
type recipe interface {
	// initialise returns the command that fills an empty data directory.
	initialise(dir, data string) (*exec.Cmd, error)
	serve(s *Server, data string) (*exec.Cmd, error)
	socket(s *Server) string
	// signals returns what stops the server cleanly, and what stops it at once.
	signals() (clean, immediate syscall.Signal)
}

// process runs a server as a child of the test process.
type process struct {
	programs
	recipe  recipe
	owner   *Server
	janitor *janitor
	running *os.Process
	exited  chan struct{}
}

func newProcess(s *Server, installed programs) (*process, error) {
	p := &process{programs: installed, owner: s, recipe: mysqlRecipe{installed}}
	if s.Flavor.Engine() == "postgres" {
		p.recipe = postgresRecipe{installed}
	}
	s.Socket = p.recipe.socket(s)
	_, immediate := p.recipe.signals()
	var err error
	p.janitor, err = newJanitor(`[ -z "$pid" ] || { kill -"$1" "$pid"; sleep 2; }; rm -rf "$2"`, fmt.Sprint(int(immediate)), s.dir)
	if err != nil {
		return nil, err
	}
	if err := p.copyTemplate(); err != nil {
		p.janitor.sweep()
		return nil, err
	}
	return p, nil
}

func (p *process) dataDir() string { return filepath.Join(p.owner.dir, "data") }

func (p *process) start() error {
	cmd, err := p.recipe.serve(p.owner, p.dataDir())
	if err != nil {
		return err
	}
	if err := giveToServerAccount(p.owner.dir); err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(p.owner.dir, "server.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := asServerAccount(cmd, p.owner.dir).Start(); err != nil {
		return err
	}
	p.janitor.watch(cmd.Process.Pid)
	exited := make(chan struct{})
	p.running, p.exited = cmd.Process, exited
	go func() {
		_ = cmd.Wait() // The log says why.
		p.janitor.forget()
		close(exited)
	}()
	if err := p.awaitConnections(); err != nil {
		text, _ := os.ReadFile(log.Name())
		return fmt.Errorf("%w\n%s", err, text)
	}
	return nil
}

func (p *process) awaitConnections() error {
	deadline := time.After(serverTimeout)
	for {
		_, err := p.flavor.client().admin(p.owner, "SELECT 1")
		if err == nil {
			return nil
		}
		select {
		case <-p.exited:
			return errors.New("the server exited")
		case <-deadline:
			return err
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func (p *process) stop() error {
	clean, _ := p.recipe.signals()
	return p.end(clean)
}

func (p *process) end(signal syscall.Signal) error {
	if p.running == nil {
		return nil
	}
	if err := p.running.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	select {
	case <-p.exited:
		return nil
	case <-time.After(serverTimeout):
		return fmt.Errorf("%s did not stop within %s", p.flavor, serverTimeout)
	}
}

func (p *process) wipe() error {
	if err := os.RemoveAll(p.dataDir()); err != nil {
		return err
	}
	// A copy would keep PostgreSQL's system identifier, and so pass for the old server.
	if p.flavor.Engine() == "postgres" {
		return p.initialise()
	}
	return p.copyTemplate()
}

func (p *process) remove() {
	_, immediate := p.recipe.signals()
	_ = p.end(immediate) // The janitor tries again.
	p.janitor.sweep()
}
