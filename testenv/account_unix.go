//go:build unix

package testenv

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// nobody runs the servers of tests that run as root, which PostgreSQL refuses.
const nobody = 65534

// detach keeps the terminal's Ctrl-C away from cmd.
func detach(cmd *exec.Cmd) *exec.Cmd {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd
}

// asServerAccount makes cmd run in dir, as the account that runs servers.
func asServerAccount(cmd *exec.Cmd, dir string) *exec.Cmd {
	detach(cmd).Dir = dir
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return cmd
}

// giveToServerAccount hands dir and all in it to the account that runs servers.
func giveToServerAccount(dir string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, nobody, nobody)
	})
}
