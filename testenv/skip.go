package testenv

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"testing"
)

// errMissing marks a program that is not installed, as opposed to one that fails.
var errMissing = errors.New("not installed")

var skips = struct {
	sync.Mutex
	byReason map[string]int
}{byReason: map[string]int{}}

// checkAvailable skips the test for want of a program, and fails it for any other error.
func checkAvailable(tb testing.TB, err error) {
	tb.Helper()
	if errors.Is(err, errMissing) && os.Getenv("UHOH_TEST_REQUIRE") != "1" {
		skip(tb, err.Error()+"; ./testenv/test installs it")
	}
	check(tb, err)
}

func skip(tb testing.TB, reason string) {
	tb.Helper()
	skips.Lock()
	skips.byReason[reason]++
	skips.Unlock()
	tb.Skip(reason)
}

func reportSkips() {
	if len(skips.byReason) == 0 {
		return
	}
	// Given a list of packages, go test discards the output of those that
	// pass. Only the terminal itself still reaches the reader.
	out := os.Stdout
	if info, err := out.Stat(); err == nil && info.Mode()&os.ModeCharDevice == 0 && !testing.Verbose() {
		if terminal, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0); err == nil {
			defer terminal.Close()
			out = terminal
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(skips.byReason)) {
		fmt.Fprintf(out, "testenv: skipped %d test(s): %s\n", skips.byReason[reason], reason)
	}
}
