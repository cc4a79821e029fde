package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

// programs is one installation of a server and its clients.
type programs struct {
	flavor Flavor
	server string
}

// cacheDir holds what ./testenv/test installs, and initialised data
// directories. Root's is outside its home, which a server's account cannot enter.
func cacheDir() string {
	if dir := os.Getenv("UHOH_TEST_CACHE"); dir != "" {
		return dir
	}
	if os.Geteuid() == 0 {
		return "/var/cache/uhoh-testenv"
	}
	home, err := os.UserHomeDir()
	if err != nil {
		home = os.TempDir()
	}
	return filepath.Join(home, ".cache", "uhoh-testenv")
}

// findPrograms looks in the usual places and on PATH. It checks versions
// because MariaDB also installs itself as mysqld.
func findPrograms(f Flavor) (programs, error) {
	var candidates []string
	var version string
	switch f {
	case Postgres15, Postgres18:
		major := strings.TrimPrefix(string(f), "postgres")
		version = `\(PostgreSQL\) ` + major + `\b`
		candidates = []string{
			"/usr/lib/postgresql/" + major + "/bin/postgres",
			filepath.Join(cacheDir(), string(f), "bin", "postgres"),
			"postgres",
		}
	case MySQL:
		version = `Ver [89]\.`
		candidates = []string{filepath.Join(cacheDir(), "mysql84", "bin", "mysqld"), "mysqld", "/usr/sbin/mysqld"}
	case MariaDB:
		version = `MariaDB`
		candidates = []string{"/usr/sbin/mariadbd", "mariadbd"}
	}
	// Servers are supervised with sh and signals.
	if runtime.GOOS == "windows" {
		candidates = nil
	}
	for _, candidate := range candidates {
		path, err := exec.LookPath(candidate)
		if err != nil {
			continue
		}
		if out, err := exec.Command(path, "--version").Output(); err == nil && regexp.MustCompile(version).Match(out) {
			return programs{f, path}, nil
		}
	}
	return programs{}, fmt.Errorf("%s is %w", f, errMissing)
}

func (p programs) tool(name string) string {
	// Debian keeps servers in sbin and their clients in bin.
	return filepath.Join(filepath.Dir(p.server), "..", "bin", toolName(p.flavor, name))
}

// toolName gives MariaDB's own names, as newer releases drop the MySQL ones.
func toolName(f Flavor, name string) string {
	switch {
	case f == MariaDB && name == "mysql":
		return "mariadb"
	case f == MariaDB && name == "mysqldump":
		return "mariadb-dump"
	}
	return name
}
