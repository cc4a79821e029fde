package store

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"uhoh/recovery"
)

func TestObjectsComeBackAfterReopening(t *testing.T) {
	s := newStore(t)
	leaf := put(t, s, []byte("leaf"), none)
	for _, data := range [][]byte{nil, {0}, noise(1, 64<<10), noise(2, packTarget+1)} {
		ref := put(t, s, data, none, leaf, leaf)
		o := must(get(t, openStore(t, s.dir, ""), ref))
		if !bytes.Equal(o.Data, data) || !slices.Equal(o.Refs, []recovery.Ref{leaf, leaf}) {
			t.Errorf("an object of %d bytes came back with %d, and %d references", len(data), len(o.Data), len(o.Refs))
		}
	}
}

func TestNamesFollowContentAndKey(t *testing.T) {
	s, data := newStore(t), []byte("the same")
	ref := put(t, s, data, none)
	if put(t, s, data, none) != ref || len(packFiles(s)) != 1 {
		t.Error("the same object was stored twice")
	}
	if put(t, newStore(t), data, none) == ref {
		t.Error("a name does not depend on the key")
	}
}

func TestUnflushedObjectsLeaveNothing(t *testing.T) {
	s := newStore(t)
	session := must(s.Session(t.Context()))
	ref := must(session.Put(recovery.Object{Data: []byte("draft")}, none))
	check(t, session.Close())
	if _, err := get(t, s, ref); !errors.Is(err, recovery.ErrDamaged) || len(packFiles(s)) != 0 {
		t.Errorf("got error %v and files %v", err, packFiles(s))
	}
}

func TestWriteErrorsStick(t *testing.T) {
	s := newStore(t)
	session := must(s.Session(t.Context()))
	defer session.Close()
	packs := filepath.Join(s.dir, packsDir)
	check(t, os.Remove(packs))
	_, err := session.Put(recovery.Object{Data: []byte("lost")}, none)
	check(t, os.Mkdir(packs, 0o700))
	if flushed := session.Flush(); err == nil || flushed == nil || !strings.Contains(recovery.Hint(flushed), "free space") {
		t.Errorf("Put: %v; Flush: %v", err, flushed)
	}
}

func TestChainsOfDeltasAreSmallAndBounded(t *testing.T) {
	s, data := newStore(t), noise(1, 32<<10)
	ref := none
	for i := range 2*maxDepth + 5 {
		data = flipped(data, 100*i)
		ref = put(t, s, data, ref)
		wantData(t, s, ref, data)
		if e := entryOf(s, ref); e.depth != i%(maxDepth+1) || e.depth > 0 && e.length > 100 {
			t.Fatalf("version %d has depth %d and takes %d bytes", i, e.depth, e.length)
		}
	}
}

func TestConcurrentWritersBesideCollection(t *testing.T) {
	dir := t.TempDir()
	var mu sync.Mutex
	stored := map[recovery.Ref][]byte{}
	var work sync.WaitGroup
	for writer := range 4 {
		work.Go(func() {
			s, like := openStore(t, dir, ""), none
			// Each writer meets the same objects in another order, so their deltas point against each other.
			for i := range 12 {
				data := flipped(noise(1, 4096), (i*(2*writer+1))%8)
				session := must(s.Session(t.Context()))
				like = must(session.Put(recovery.Object{Data: data}, like))
				err := session.Flush()
				mu.Lock()
				stored[like] = data
				mu.Unlock()
				_ = session.Close()
				if writer == 0 && err == nil {
					_, err = collectWith(t, s, Sweeping{}, func() []recovery.Ref {
						mu.Lock()
						defer mu.Unlock()
						return slices.Collect(maps.Keys(stored))
					})
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	work.Wait()
	s := openStore(t, dir, "")
	for ref, data := range stored {
		wantData(t, s, ref, data)
	}
	if found := problems(t, s); len(found) > 0 || len(stored) != 8 {
		t.Errorf("%d objects, and problems %q", len(stored), found)
	}
}

func TestGoroutinesShareASession(t *testing.T) {
	const objects = 600
	data := func(i int) []byte { return noise(byte(i), 1+i*i%9000) }
	s := newStore(t)
	for range 2 { // the second time, everything is there already
		session := must(s.Session(t.Context()))
		var work sync.WaitGroup
		for worker := range 4 {
			work.Go(func() {
				refs := make([]recovery.Ref, objects)
				for i := range refs {
					refs[i] = must(session.Put(recovery.Object{Data: data(i)}, refs[i/2]))
					if i == 100*worker {
						check(t, session.Flush())
					}
				}
				for i, ref := range refs {
					if o, err := session.Get(ref); err != nil || !bytes.Equal(o.Data, data(i)) {
						t.Errorf("object %d: %d bytes and error %v", i, len(o.Data), err)
					}
				}
			})
		}
		work.Wait()
		check(t, session.Flush())
		if c := must(session.Check(t.Context())); c.Objects != objects || len(c.Problems) > 0 {
			t.Errorf("%d objects, and problems %q", c.Objects, c.Problems)
		}
		check(t, session.Close())
	}
}

func TestASessionThatHasLoadedTheIndexSeesLaterWrites(t *testing.T) {
	s, data := newStore(t), []byte("renewed")
	renewed := put(t, s, data, none)
	check(t, os.Remove(packFiles(s)[0]))
	reader := must(s.Session(t.Context()))
	defer reader.Close()
	for i := range firstScan {
		must(reader.Put(recovery.Object{Data: noise(byte(i), 10)}, none))
	}
	if !reader.index.loaded {
		t.Fatal("the index was not loaded")
	}
	writer := must(s.Session(t.Context()))
	writer.Distrust()
	must(writer.Put(recovery.Object{Data: data}, none))
	added := must(writer.Put(recovery.Object{Data: []byte("added")}, none))
	check(t, errors.Join(writer.Flush(), writer.Close()))
	for _, ref := range []recovery.Ref{added, renewed} {
		if _, err := reader.Get(ref); err != nil {
			t.Error(err)
		}
	}
}

func TestLoadedIndexAnswersAsQueriesDo(t *testing.T) {
	s := newStore(t)
	session := must(s.Session(t.Context()))
	defer session.Close()
	var refs []recovery.Ref
	const pairs = 8
	for i := range pairs {
		data := noise(byte(i), 4000)
		base := must(session.Put(recovery.Object{Data: data, Refs: refs[:i%2]}, none))
		check(t, session.Flush())
		refs = append(refs, base, must(session.Put(recovery.Object{Data: append(data, 'x'), Refs: refs[:i%2]}, base)))
	}
	check(t, session.Flush())
	l, deltas := &locator{store: s, all: must(s.loadCompact(len(refs))), loaded: true}, 0
	for _, ref := range append(refs, none) {
		want, listed, err := s.lookUp(ref)
		got, found, bad := l.lookUp(ref)
		if deltas += want.depth; got != want || found != listed || errors.Join(err, bad) != nil {
			t.Errorf("got %+v, want %+v: %v, %v", got, want, err, bad)
		}
	}
	if deltas != pairs {
		t.Errorf("%d objects are deltas", deltas)
	}
}

func TestReadingBackASmallWriteMakesNoPack(t *testing.T) {
	s := newStore(t)
	session := must(s.Session(t.Context()))
	defer session.Close()
	ref := none
	for range 3 {
		ref = must(session.Put(recovery.Object{Refs: []recovery.Ref{ref}}, none))
		must(session.Get(ref))
	}
	if check(t, session.Flush()); len(packFiles(s)) != 1 {
		t.Errorf("got %v", packFiles(s))
	}
}
