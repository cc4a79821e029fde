package testenv

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"testing"
	"time"
)

func TestServerDiesWithAKilledTestProcess(t *testing.T) {
	if f := os.Getenv("UHOH_TEST_VICTIM"); f != "" {
		s := Private(t, Flavor(f))
		fmt.Printf("%q %q\n", s.address(), s.dir)
		_, _ = io.Copy(io.Discard, os.Stdin) // Wait to be killed.
		return
	}
	Each(t, []Flavor{Postgres15, MariaDB}, func(t *testing.T, db *Database) {
		victim := exec.Command(os.Args[0], "-test.run=^TestServerDiesWithAKilledTestProcess$")
		victim.Env = append(os.Environ(), "UHOH_TEST_VICTIM="+string(db.Flavor))
		stdin, err := victim.StdinPipe()
		check(t, err)
		defer stdin.Close()
		stdout, err := victim.StdoutPipe()
		check(t, err)
		check(t, victim.Start())
		var address, dir string
		_, err = fmt.Fscanf(bufio.NewReader(stdout), "%q %q", &address, &dir)
		check(t, err)
		if !listening(address) {
			t.Error("the server was not running to begin with")
		}

		check(t, victim.Process.Kill())
		_ = victim.Wait()
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
			_, err := os.Stat(dir)
			if os.IsNotExist(err) && !listening(address) {
				return
			}
			if time.Now().After(deadline) {
				t.Fatalf("the server at %s, or its folder %s, outlived the test process", address, dir)
			}
		}
	})
}

func listening(address string) bool {
	conn, err := net.Dial("tcp", address)
	if err == nil {
		conn.Close()
	}
	return err == nil
}
