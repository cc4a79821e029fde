package store

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestDeltaRebuildsAnyEdit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Repeats are what tempts the matcher to the wrong place.
		unit := noise(rapid.Byte().Draw(t, "seed"), rapid.IntRange(0, 600).Draw(t, "unit"))
		base := bytes.Repeat(unit, rapid.IntRange(1, 20).Draw(t, "repeats"))
		target := slices.Clone(base)
		for range rapid.IntRange(0, 6).Draw(t, "edits") {
			from := rapid.IntRange(0, len(target)).Draw(t, "from")
			to := rapid.IntRange(from, min(from+80, len(target))).Draw(t, "to")
			target = slices.Replace(target, from, to, rapid.SliceOfN(rapid.Byte(), 0, 40).Draw(t, "new")...)
		}
		if got, err := applyDelta(base, makeDelta(base, target, math.MaxInt)); err != nil || !bytes.Equal(got, target) {
			t.Fatalf("got %x and error %v, want %x", got, err, target)
		}
		limit := rapid.IntRange(0, 200).Draw(t, "limit")
		if delta := makeDelta(base, target, limit); len(delta) > limit {
			t.Fatalf("a delta of %d bytes", len(delta))
		}
	})
}

func FuzzApplyDelta(f *testing.F) {
	base := noise(1, 200)
	f.Add(base, makeDelta(base, flipped(base, 90), 100))
	f.Add(base, []byte{200, 1, 2})
	f.Add(base, append(bytes.Repeat([]byte{0xff}, 9), 1, 2))
	f.Add([]byte{}, []byte{5, 0, 'a'})
	f.Fuzz(func(t *testing.T, base, delta []byte) {
		target, err := applyDelta(base, delta)
		if err != nil {
			if !errors.Is(err, errBadDelta) || target != nil {
				t.Fatalf("got %d bytes with error %v", len(target), err)
			}
			return
		}
		if again, err := applyDelta(base, makeDelta(base, target, math.MaxInt)); err != nil || !bytes.Equal(again, target) {
			t.Fatalf("the round trip fails, with error %v", err)
		}
	})
}
