package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
)

// mysqlRecipe serves MySQL and MariaDB.
type mysqlRecipe struct{ programs }

// storageOptions keep the data directory small enough to copy quickly.
func (r mysqlRecipe) storageOptions(dir, data string) []string {
	redoLog := "--innodb-redo-log-capacity=64M"
	if r.flavor == MariaDB {
		redoLog = "--innodb-log-file-size=32M"
	}
	// Servers that share a tmpdir delete each other's temporary tables as they start.
	return []string{"--no-defaults", "--datadir=" + data, "--tmpdir=" + dir, redoLog,
		"--innodb-doublewrite=0", "--innodb-flush-log-at-trx-commit=0", "--innodb-use-native-aio=0"}
}

func (r mysqlRecipe) initialise(dir, data string) (*exec.Cmd, error) {
	options := r.storageOptions(dir, data)
	if r.flavor == MariaDB {
		return command(r.tool("mariadb-install-db"), append(options, "--skip-test-db", "--auth-root-socket-user=root")...), nil
	}
	return command(r.server, append(options, "--initialize-insecure")...), nil
}

func (r mysqlRecipe) serve(s *Server, data string) (*exec.Cmd, error) {
	initFile := filepath.Join(s.dir, "init.sql")
	options := append(r.storageOptions(s.dir, data),
		"--bind-address=127.0.0.1", "--port="+strconv.Itoa(s.Port), "--socket="+s.Socket, "--init-file="+initFile,
		"--character-set-server=utf8mb4", "--default-time-zone=+00:00", "--max-allowed-packet=256M", "--sync-binlog=0")
	if r.flavor == MySQL {
		options = append(options, "--mysqlx=OFF", "--secure-file-priv=NULL", "--innodb-flush-method=nosync")
	} else {
		options = append(options, "--debug-no-sync", "--log-bin=binlog", "--binlog-format=ROW")
	}
	setPassword := "SET sql_log_bin = 0;\nALTER USER root@localhost IDENTIFIED BY '" + superuserPassword + "';\n"
	return command(r.server, options...), os.WriteFile(initFile, []byte(setPassword), 0o600)
}

func (mysqlRecipe) socket(s *Server) string { return filepath.Join(s.dir, "mysql.sock") }

func (mysqlRecipe) signals() (clean, immediate syscall.Signal) {
	return syscall.SIGTERM, syscall.SIGKILL
}
