package testenv

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestNothingIsSkippedSilently(t *testing.T) {
	for _, c := range []struct {
		env, want string
		passes    bool
	}{
		{"UHOH_TEST_REQUIRE=", "testenv: skipped 1 test(s): sqlite3 is not installed", true},
		{"UHOH_TEST_REQUIRE=1", "sqlite3 is not installed", false},
		{"UHOH_TEST_FLAVORS=sqlite,postgres", `"postgres" is not one of`, false},
	} {
		cmd := exec.Command(os.Args[0], "-test.run=^TestTryStopsAtTheFirstError$", "-test.v")
		cmd.Env = append(os.Environ(), "PATH="+t.TempDir(), "UHOH_TEST_FLAVORS=sqlite", c.env)
		out, err := cmd.CombinedOutput()
		if (err == nil) != c.passes || !strings.Contains(string(out), c.want) {
			t.Errorf("%s: %v; want %q in:\n%s", c.env, err, c.want, out)
		}
	}
}
