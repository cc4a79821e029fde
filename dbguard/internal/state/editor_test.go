package state

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/recovery"
	"uhoh/schemas"
)

// meteredStore counts the bytes that go in and out.
type meteredStore struct {
	recovery.Store
	objects sync.Map
	moved   atomic.Int64
}

func (m *meteredStore) Put(o recovery.Object, _ recovery.Ref) (recovery.Ref, error) {
	ref := recovery.Ref(sha256.Sum256(append(fmt.Appendf(nil, "%s", o.Refs), o.Data...)))
	m.moved.Add(int64(len(o.Data)))
	m.objects.Store(ref, recovery.Object{Refs: slices.Clone(o.Refs), Data: slices.Clone(o.Data)})
	return ref, nil
}

func (m *meteredStore) Get(ref recovery.Ref) (recovery.Object, error) {
	o, _ := m.objects.Load(ref)
	m.moved.Add(int64(len(o.(recovery.Object).Data)))
	return o.(recovery.Object), nil
}

// version is a stored table, and the plain list of rows that it should have.
type version struct {
	*Table
	lines []string
}

type bench struct {
	*testing.T
	store  meteredStore
	finder *Finder
}

func (b *bench) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

var wide = strings.Repeat("wide", 150)

// read stores lines as an engine would, in parts with digests.
func (b *bench) read(lines []string, previous *Table) version {
	t := &Table{Table: &schemas.Table{Object: &schemas.Object{}, Fields: []schemas.Field{{Name: "a"}}}, store: &b.store}
	w, err := NewWriter(t.store, t.Table, previous, true)
	b.check(err)
	for i, part := range slices.Collect(slices.Chunk(lines, 100)) {
		wanted, err := w.Part(uint64(i), engine.Digest(rows.Hash([]byte(strings.Join(part, "\n"))).Append(nil)))
		for b.check(err); wanted && len(part) > 0; part = part[1:] {
			b.check(w.Row(rows.Row(part[0])))
		}
	}
	b.check(w.Finish(&t.Saved))
	return version{t, lines}
}

func (b *bench) edit(from version, removed, added []string) (version, error) {
	e, err := NewEditor(b.Context(), from.Table, b.finder)
	b.check(err)
	for _, line := range removed {
		b.check(e.Remove(rows.Row(line)))
	}
	for _, line := range added {
		b.check(e.Add(rows.Row(line)))
	}
	t, gone := *from.Table, tally(removed)
	t.Saved, err = e.Finish()
	return version{&t, slices.DeleteFunc(slices.Concat(from.lines, added), func(line string) bool { gone[line]--; return gone[line] >= 0 })}, err
}

func tally(lines []string) map[string]int {
	copies := map[string]int{}
	for _, line := range lines {
		copies[line]++
	}
	return copies
}

func (b *bench) expectRows(v version) {
	b.Helper()
	var got []string
	var sum rows.Sum
	b.check(v.Each(b.Context(), func(r rows.Row) error {
		got = append(got, string(r))
		sum.Add(rows.Hash(r))
		return nil
	}))
	if !maps.Equal(tally(got), tally(v.lines)) || v.Count() != int64(len(got)) || v.Saved.Sum != sum {
		b.Fatalf("the table has %d rows and says %d, and should have %d others", len(got), v.Count(), len(v.lines))
	}
}

// expectUnshared checks that each side shows only rows of its own, and that they leave out the same ones.
func (b *bench) expectUnshared(left, right version) {
	b.Helper()
	rest := [2]map[string]int{tally(left.lines), tally(right.lines)}
	b.check(Unshared(b.Context(), left.Table, right.Table, func(l, r *Cursor) error {
		for side, c := range []*Cursor{l, r} {
			for ; c.Row != nil; c.Next() {
				if rest[side][string(c.Row)]--; rest[side][string(c.Row)] < 0 {
					return errors.New("a row is shown that its state does not have")
				} else if rest[side][string(c.Row)] == 0 {
					delete(rest[side], string(c.Row))
				}
			}
		}
		return nil
	}))
	if !maps.Equal(rest[0], rest[1]) {
		b.Fatal("a row that differs is not shown")
	}
}

func TestEditsAgreeWithAList(t *testing.T) {
	b, random := &bench{T: t, finder: &Finder{}}, rand.New(rand.NewPCG(1, 2))
	fresh := func(n int) (lines []string) {
		for range n {
			lines = append(lines, fmt.Sprint(random.IntN(3000), wide[:200])) // many come twice, or come back
		}
		return lines
	}
	history, struck := []version{b.read(fresh(1500), nil)}, 0
	for range 150 {
		now := history[len(history)-1]
		added := fresh([]int{0, 1, 30, 30, 200}[random.IntN(5)])
		removed := slices.Concat(now.lines, added)
		random.Shuffle(len(removed), func(i, j int) { removed[i], removed[j] = removed[j], removed[i] })
		removed = removed[:min(len(removed), []int{0, 1, 30, 30, 200}[random.IntN(5)])]
		switch random.IntN(25) {
		case 0:
			removed, added = now.lines, fresh(1500)
		case 1:
			b.finder.Close()
			b.finder = &Finder{room: random.IntN(2000), Dir: func() (string, error) { return t.TempDir(), nil }}
		case 2:
			b.finder.Park()
		}
		next, err := b.edit(now, removed, added)
		if b.check(err); random.IntN(10) == 0 {
			next = b.read(next.lines, now.Table)
		}
		if _, chunks, _ := next.chunks(); len(chunks) > 0 {
			struck++
		}
		b.expectRows(next)
		if size := b.finder.shelf.Size(); size > 2*shelfSlack*hashBytes*int64(len(now.lines)+len(next.lines)) {
			t.Fatalf("the finder's file has %d bytes, for %d rows", size, len(next.lines))
		}
		b.expectUnshared(now, next)
		b.expectUnshared(next, history[max(0, len(history)-2-random.IntN(8))])
		history = append(history, next)
	}
	if b.finder.Close(); struck < 30 || struck > 140 {
		t.Errorf("%d states had struck rows, so one of the two ways was hardly tried", struck)
	}
}

func TestARowCannotBeRemovedTwice(t *testing.T) {
	b := &bench{T: t, finder: &Finder{}}
	first := b.read(numbered(2000, "%d"+wide), nil)
	second, err := b.edit(first, first.lines[:50], nil)
	b.check(err)
	for _, b.finder = range []*Finder{b.finder, {}} {
		for _, removed := range [][]string{first.lines[49:100], first.lines[49:], {"never there"}, {first.lines[60], first.lines[60]}} {
			if _, err := b.edit(second, removed, nil); !errors.Is(err, ErrNoSuchRow) {
				t.Errorf("removing %d rows: %v", len(removed), err)
			}
		}
	}
}

func TestScatteredEditsCostWhatChanged(t *testing.T) {
	for _, room := range []int{foundRows, 5000} {
		dir := t.TempDir()
		b := &bench{T: t, finder: &Finder{room: room, Dir: func() (string, error) { return dir, nil }}}
		now := b.read(numbered(20_000, "%d"+wide), nil)
		size := b.store.moved.Load()
		for round := range 4 {
			var removed []string
			for i := range 50 {
				removed = append(removed, now.lines[i*390])
			}
			if b.store.moved.Store(0); round == 2 {
				b.finder.Park()
			}
			next, err := b.edit(now, removed, numbered(50, fmt.Sprint(round, " %d", wide)))
			b.check(err)
			b.expectUnshared(now, next)
			// The first edit has to learn where the rows are.
			if now = next; round > 0 && b.store.moved.Load() > size/50 || b.finder.rows > room {
				t.Errorf("with %d rows in memory, editing and comparing moved %d bytes, of a table of %d", b.finder.rows, b.store.moved.Load(), size)
			}
		}
		b.finder.Close()
	}
}

func TestRemovingARangeReadsOnlyItsEnds(t *testing.T) {
	b := &bench{T: t, finder: &Finder{}}
	first := b.read(numbered(40_000, "%d"+wide+wide+wide+wide), nil) // each part has several chunks
	size := b.store.moved.Swap(0)
	second, err := b.edit(first, first.lines[10_050:30_050], nil)
	if b.check(err); b.store.moved.Load() > size/50 {
		t.Errorf("the edit moved %d bytes, of a table of %d", b.store.moved.Load(), size)
	}
	b.expectRows(second)
}

func TestAPartThatHasLostAChunkIsReadAgain(t *testing.T) {
	b := &bench{T: t, finder: &Finder{}}
	first := b.read(numbered(100, "%d"+strings.Repeat(wide, 10)), nil)
	chunks, _, _ := first.chunks()
	second, err := b.edit(first, first.lines[100-chunks[len(chunks)-1].Rows:], nil)
	if b.check(err); len(chunks) < 2 {
		t.Fatal("the part has one chunk")
	}
	b.expectRows(second)
	b.expectRows(b.read(first.lines, second.Table))
}

func TestSteadyUpdatesLeaveNoThinChunks(t *testing.T) {
	b, random := &bench{T: t, finder: &Finder{}}, rand.New(rand.NewPCG(5, 6))
	now := b.read(numbered(100, "%d"+wide), nil)
	now, err := b.edit(now, now.lines, numbered(5000, "%d"+wide[:100]))
	b.check(err)
	first, _, _ := now.chunks()
	for round := range 12 {
		removed := slices.Clone(now.lines)
		random.Shuffle(len(removed), func(i, j int) { removed[i], removed[j] = removed[j], removed[i] })
		now, err = b.edit(now, removed[:2000], numbered(2000, fmt.Sprint(round, " %d", wide[:100])))
		b.check(err)
		now.Saved, err = Tidy(b.Context(), now.Table, b.finder)
		b.check(err)
		b.expectRows(now)
	}
	if last, struck, _ := now.chunks(); len(struck) > 0 || len(last) > len(first)+2 {
		t.Errorf("%d chunks have become %d, and %d of struck rows", len(first), len(last), len(struck))
	}
}

func TestComparingPatchedChunksReadsEachOnce(t *testing.T) {
	b, random := &bench{T: t, finder: &Finder{}}, rand.New(rand.NewPCG(3, 4))
	history := []version{b.read(numbered(2000, "%d"+wide), nil)}
	size := b.store.moved.Load()
	for round := range 6 {
		now := history[round]
		lines := slices.Clone(now.lines)
		for part := range 20 {
			at := 100*part + 1 + 10*round + random.IntN(5) // neighbours would not fit a patch
			lines[at] = fmt.Sprint(round, lines[at])
		}
		next := b.read(lines, now.Table)
		for _, earlier := range history {
			b.store.moved.Store(0)
			if b.expectUnshared(earlier, next); b.store.moved.Load() > size*11/10 {
				t.Errorf("a comparison moved %d bytes, of a table of %d", b.store.moved.Load(), size)
			}
		}
		struck, err := b.edit(now, now.lines[:30], now.lines[40:45])
		b.check(err)
		b.expectUnshared(struck, next)
		b.expectUnshared(next, struck)
		history = append(history, next)
	}
}
