package testenv

import (
	"strings"
	"testing"
)

func TestDiff(t *testing.T) {
	if got := Diff("a\n", "a\n"); got != "" {
		t.Errorf("equal texts differ: %q", got)
	}
	if got, want := Diff("a\nb\n", "a\nc\n"), "--- want\n+++ got\n@@ -1,2 +1,2 @@\n a\n-b\n+c"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	huge := Diff("", strings.Repeat(strings.Repeat("x", 1000)+"\n", 1000))
	if len(huge) > 25_000 || !strings.HasSuffix(huge, "more lines") {
		t.Errorf("a huge difference takes %d bytes, ending in %q", len(huge), huge[len(huge)-20:])
	}
}
