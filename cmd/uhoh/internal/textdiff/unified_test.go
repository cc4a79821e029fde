package textdiff

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestUnified(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{"", "x\n", "@@ -0,0 +1 @@\n+x\n"},
		{"x\n", "", "@@ -1 +0,0 @@\n-x\n"},
		{"x\n", "x", "@@ -1 +1 @@\n-x\n+x\n\\ No newline at end of file\n"},
		{"1\n2\n3\n4\n5\n6\n7\n8\n9\n", "0\n1\n2\n3\n4\n5\n6\n7\n9\n", "@@ -1,3 +1,4 @@\n+0\n 1\n 2\n 3\n@@ -5,5 +6,4 @@\n 5\n 6\n 7\n-8\n 9\n"},
	} {
		if patch, binary := Unified("a/f", "b/f", []byte(c.before), []byte(c.after)); binary || patch != "--- a/f\n+++ b/f\n"+c.want {
			t.Errorf("%q to %q:\n%s", c.before, c.after, patch)
		}
	}
	if patch, binary := Unified("a", "b", []byte("x"), []byte("x")); patch != "" || binary {
		t.Errorf("equal texts gave %q, %v", patch, binary)
	}
	if patch, binary := Unified("a", "b", []byte("x"), []byte("x\x00")); patch != "" || !binary {
		t.Errorf("binary content gave %q, %v", patch, binary)
	}
}

func expectGitApplies(t rapid.TB, dir, name string, before, after []byte) (patch string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), before, 0o600); err != nil {
		t.Fatal(err)
	}
	patch, _ = Unified("a/"+name, "b/"+name, before, after)
	git := exec.Command("git", "apply", "--allow-empty", "--verbose")
	git.Dir, git.Stdin = dir, strings.NewReader(patch)
	git.Env = []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir)}
	out, err := git.CombinedOutput()
	if got, _ := os.ReadFile(filepath.Join(dir, name)); err != nil || !bytes.Equal(got, after) || bytes.Contains(out, []byte("offset")) {
		t.Fatalf("%v: %.500s\n%.2000q", err, out, patch)
	}
	return patch
}

func TestGitAppliesThePatch(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		if err := seed.Value.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	names := []string{"f", "a b", "é"}
	if runtime.GOOS == "linux" {
		names = append(names, "a\n\t\"\\", "caf\xe9", "ends ")
	}
	piece := rapid.SampledFrom([]string{"a\n", "b\n", "\n", "c\r\n", "-- x\n", "\xe9", "d", "@@\n", "1\n2\n3\n4\n5\n6\n"})
	rapid.Check(t, func(t *rapid.T) {
		var before, after []byte
		for _, kept := range rapid.SliceOfN(piece, 0, 30).Draw(t, "text") {
			before = append(before, kept...)
			after = append(after, rapid.OneOf(rapid.Just(kept), rapid.Just(kept), piece, rapid.Just(""), rapid.Just(kept+kept)).Draw(t, "becomes")...)
		}
		expectGitApplies(t, dir, rapid.SampledFrom(names).Draw(t, "name"), before, after)
	})
}

func TestManyEditsStaySmall(t *testing.T) {
	var before, after []byte
	for i := range 1000 {
		before = fmt.Appendf(before, "func %d\nold %d\n}\n\nend %d\n", i, i, i)
		after = fmt.Appendf(after, "func %d\nnew %d\n}\nend %d\n", i, i, i)
	}
	patch := expectGitApplies(t, t.TempDir(), "f", before, after)
	if removed := strings.Count(patch, "\n-"); removed != 2000 {
		t.Errorf("%d lines are shown as removed, want 2000", removed)
	}
}

func TestTooManyLinesAreReplacedWhole(t *testing.T) {
	middle := strings.Repeat("\n", maxLines/2)
	patch := expectGitApplies(t, t.TempDir(), "f", []byte("same\na"+middle+"b"), []byte("same\nA"+middle+"B"))
	if hunks := strings.Count(patch, "\n@@"); hunks != 1 {
		t.Errorf("%d hunks", hunks)
	}
}

func BenchmarkUnifiedUnrelated50MB(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	var before, after []byte
	for range maxLines / 2 {
		before, after = fmt.Appendf(before, "%099d\n", random.IntN(4)), fmt.Appendf(after, "%099d\n", random.IntN(4))
	}
	for b.Loop() {
		if patch, _ := Unified("a", "b", before, after); patch == "" {
			b.Fatal("no patch")
		}
	}
}
