package store

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"uhoh/recovery"
)

func TestCollectKeepsWhatIsReachedAndTheBasesOfDeltas(t *testing.T) {
	s, data := newStore(t), noise(1, 20<<10)
	oldChild, child := put(t, s, noise(2, 9000), none), put(t, s, []byte("child"), none)
	oldest := put(t, s, data, none, oldChild)
	newest := put(t, s, flipped(data, 2), put(t, s, flipped(data, 1), oldest, child), child)
	check(t, os.WriteFile(s.packPath("crashed")+partialSuffix, data, 0o600))
	if depth := entryOf(s, newest).depth; depth != 2 {
		t.Fatalf("depth %d", depth)
	}

	result := must(collect(t, s, newest))
	wantData(t, s, newest, flipped(data, 2))
	wantData(t, s, child, []byte("child"))
	if _, err := get(t, s, oldChild); err == nil || result.Objects != 1 || result.FreedBytes < 9000 || len(packFiles(s)) != 4 {
		t.Errorf("%+v, leaving %d files; reading the garbage: %v", result, len(packFiles(s)), err)
	}
	if result := must(collect(t, s)); result.StoreBytes != 0 {
		t.Errorf("with no roots: %+v", result)
	}
}

func TestThriftySweepCopiesAPackOnlyForEnoughGarbage(t *testing.T) {
	s := newStore(t)
	session := must(s.Session(t.Context()))
	var refs []recovery.Ref
	for i := range byte(10) {
		refs = append(refs, must(session.Put(recovery.Object{Data: noise(i, 10_000)}, none)))
	}
	check(t, errors.Join(session.Flush(), session.Close()))
	freed := func(how Sweeping, keep int) int64 {
		result := must(collectWith(t, s, how, func() []recovery.Ref { return refs[:keep] }))
		if whole, found := inspect(t, s, refs[:keep]...); !whole || len(found) > 0 {
			t.Fatalf("keeping %d: whole is %v, with problems %q", keep, whole, found)
		}
		return result.FreedBytes / 10_000
	}
	thrifty := Sweeping{Thrifty: true}
	// What earlier sweeps left counts towards the share, and a thorough one erases it although nothing has died since.
	got := []int64{freed(thrifty, 9), freed(thrifty, 8), freed(thrifty, 7), freed(thrifty, 6), freed(Sweeping{}, 6)}
	if want := []int64{0, 0, 3, 0, 1}; !slices.Equal(got, want) {
		t.Errorf("objects freed: %v, want %v", got, want)
	}
}

func TestCollectMergesSmallPacks(t *testing.T) {
	s := newStore(t)
	var refs []recovery.Ref
	for i := range byte(smallPacks) {
		refs = append(refs, put(t, s, noise(i, 100), none))
	}
	if result := must(collect(t, s, refs...)); result.Objects != 0 || len(packFiles(s)) != 1 || len(problems(t, s)) > 0 {
		t.Errorf("%+v, leaving %d files and problems %q", result, len(packFiles(s)), problems(t, s))
	}
	for i, ref := range refs {
		wantData(t, s, ref, noise(byte(i), 100))
	}
}

func TestCollectRemovesNothingWhenItCannotFollowARoot(t *testing.T) {
	s := newStore(t)
	child := put(t, s, []byte("child"), none)
	parent := put(t, s, nil, none, child)
	check(t, os.Remove(s.packPath(entryOf(s, parent).pack)))
	if _, err := collect(t, s, parent); !errors.Is(err, recovery.ErrDamaged) {
		t.Errorf("got %v", err)
	}
	wantData(t, s, child, []byte("child"))
}

func TestGraceSparesYoungFilesAndWhatTheyNeed(t *testing.T) {
	s, data := newStore(t), noise(1, 20<<10)
	base, child, garbage := put(t, s, data, none), put(t, s, []byte("child"), none), put(t, s, []byte("garbage"), none)
	for _, path := range packFiles(s) {
		check(t, os.Chtimes(path, time.Time{}, time.Now().Add(-2*time.Hour)))
	}
	young := put(t, s, flipped(data, 1), base, child)
	check(t, os.WriteFile(s.packPath("crashed")+partialSuffix, data, 0o600))

	result := must(collectWith(t, s, Sweeping{Grace: time.Hour}, func() []recovery.Ref { return nil }))
	whole, found := inspect(t, s, young)
	if _, err := get(t, s, garbage); err == nil || !whole || result.Objects != 1 || len(packFiles(s)) != 4 {
		t.Errorf("%+v, leaving %v and problems %q", result, packFiles(s), found)
	}
	if must(collect(t, s)); len(packFiles(s)) > 0 {
		t.Errorf("without grace: %v", packFiles(s))
	}
}

func TestAWaitingCollectionHoldsNewSessionsBackButNotForEver(t *testing.T) {
	s := newStore(t)
	held := must(s.Session(t.Context()))
	collected := make(chan error, 1)
	go func() {
		_, err := collect(t, s)
		collected <- err
	}()
	for gateIsOpen(s) {
		runtime.Gosched()
	}
	// The collection waits for the open session, which now waits for another.
	nested := must(s.Session(t.Context()))
	check(t, errors.Join(nested.Close(), held.Close(), <-collected))
}

func gateIsOpen(s *Store) bool {
	gate := flock.New(filepath.Join(s.dir, gateLock))
	defer gate.Close()
	return must(gate.TryRLock())
}
