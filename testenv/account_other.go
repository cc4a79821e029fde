//go:build !unix

package testenv

import "os/exec"

func detach(cmd *exec.Cmd) *exec.Cmd { return cmd }

func asServerAccount(cmd *exec.Cmd, _ string) *exec.Cmd { return cmd }

func giveToServerAccount(string) error { return nil }
