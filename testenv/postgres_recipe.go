package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
)

type postgresRecipe struct{ programs }

func (r postgresRecipe) initialise(dir, data string) (*exec.Cmd, error) {
	passwordFile := filepath.Join(dir, "password")
	cmd := command(r.tool("initdb"), "--pgdata="+data, "--username=postgres", "--pwfile="+passwordFile,
		"--auth-host=scram-sha-256", "--auth-local=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
	return cmd, os.WriteFile(passwordFile, []byte(superuserPassword), 0o600)
}

func (r postgresRecipe) serve(s *Server, data string) (*exec.Cmd, error) {
	return command(r.server, "-D", data, "-h", "127.0.0.1", "-p", strconv.Itoa(s.Port), "-k", s.dir,
		"--fsync=off", "--full_page_writes=off", "--max_connections=200", "--timezone=UTC"), nil
}

func (postgresRecipe) socket(s *Server) string {
	return filepath.Join(s.dir, ".s.PGSQL."+strconv.Itoa(s.Port))
}

func (postgresRecipe) signals() (clean, immediate syscall.Signal) {
	return syscall.SIGINT, syscall.SIGQUIT
}
