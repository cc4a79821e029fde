package testenv

import (
	"fmt"
	"os"
	"os/exec"
)

// folder stands in for a server where the engine has none.
type folder struct{ dir, sqlite3 string }

func newFolder(dir string) (folder, error) {
	path, err := exec.LookPath("sqlite3")
	if err != nil {
		return folder{}, fmt.Errorf("sqlite3 is %w", errMissing)
	}
	return folder{dir, path}, nil
}

func (f folder) start() error       { return os.MkdirAll(f.dir, 0o700) }
func (f folder) stop() error        { return nil }
func (f folder) wipe() error        { return os.RemoveAll(f.dir) }
func (f folder) remove()            {}
func (f folder) tool(string) string { return f.sqlite3 }
