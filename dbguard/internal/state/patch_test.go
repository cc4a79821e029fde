package state

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"uhoh/recovery"
)

func numbered(n int, format string) []string {
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprintf(format, i)
	}
	return lines
}

func chunkOf(lines []string) []byte { return []byte(strings.Join(lines, "\n") + "\n") }

func TestPatchTakesAboutItsEdit(t *testing.T) {
	lines := numbered(1000, "%d\t"+strings.Repeat("wide ", 100))
	edited := slices.Clone(lines)
	edited[500] = strings.Replace(edited[500], "wide", "thin", 1)
	edited = append(slices.Delete(edited, 700, 900), "new")[1:]
	if p, fits := makePatch(chunkOf(lines), chunkOf(edited)); !fits || len(p) > 32 {
		t.Errorf("four edits took %d bytes (fits: %t)", len(p), fits)
	}
	if _, fits := makePatch(chunkOf(lines), chunkOf(numbered(1000, "other %d"))); fits {
		t.Error("other rows altogether fit a patch")
	}
}

func TestPatchLeadsToItsTarget(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// Few and short values make rows repeat, and be parts of each other.
	row := func() string { return strings.Repeat("ab"[random.IntN(2):], random.IntN(4)) }
	for range 5000 {
		lines := make([]string, 1+random.IntN(12))
		for i := range lines {
			lines[i] = row()
		}
		base := chunkOf(lines)
		for range random.IntN(4) {
			at := random.IntN(len(lines))
			lines = slices.Replace(lines, at, at+random.IntN(len(lines)-at+1), row())
		}
		p, fits := makePatch(base, chunkOf(lines))
		if got, err := p.apply(base); !fits || err != nil || string(got) != string(chunkOf(lines)) {
			t.Fatalf("from %q to %q: got %q, %v (fits: %t)", base, chunkOf(lines), got, err, fits)
		}
	}
}

func TestPatchThatDoesNotFitIsDamage(t *testing.T) {
	for _, p := range []patch{"\x01", "\x09\x00\x00", "\x01\x09\x00", "\x00\x00\x02a", "\xff"} {
		if _, err := p.apply([]byte("row\n")); !errors.Is(err, recovery.ErrDamaged) {
			t.Errorf("%q: got %v", p, err)
		}
	}
}
