package store

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"uhoh/recovery"
	"uhoh/recovery/internal/datadir"
)

const objectSize = 50 << 10

// onePack stores eight objects, which span seven of age's chunks.
func onePack(t *testing.T) (s *Store, path string, refs []recovery.Ref) {
	s = newStore(t)
	session := must(s.Session(t.Context()))
	defer session.Close()
	for seed := range byte(8) {
		refs = append(refs, must(session.Put(recovery.Object{Data: noise(seed, objectSize)}, none)))
	}
	check(t, session.Flush())
	return s, packFiles(s)[0], refs
}

func TestRepairSalvagesAllThatDecrypts(t *testing.T) {
	for name, c := range map[string]struct {
		damage func(pack []byte) []byte
		lost   []int
	}{
		"flipped in the middle": {func(p []byte) []byte { return flipped(p, 160<<10) }, []int{2, 3}},
		"flipped at the start":  {func(p []byte) []byte { return flipped(p, 1000) }, []int{0, 1}},
		"flipped at the end":    {func(p []byte) []byte { return flipped(p, len(p)-1) }, []int{7}},
		"cut":                   {func(p []byte) []byte { return p[:270<<10] }, []int{5, 6, 7}},
		"emptied":               {func([]byte) []byte { return nil }, []int{0, 1, 2, 3, 4, 5, 6, 7}},
	} {
		for _, indexLost := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", index lost: ", indexLost), func(t *testing.T) {
				s, path, refs := onePack(t)
				bad := c.damage(must(os.ReadFile(path)))
				if check(t, os.WriteFile(path, bad, 0o600)); indexLost {
					must(s.db.Exec(`DELETE FROM objects`))
				}
				result := must(s.Repair(t.Context()))
				if result.SalvagedObjects != len(refs)-len(c.lost) || len(result.Quarantined) != 1 || len(problems(t, s)) > 0 {
					t.Fatalf("%+v, leaving %q", result, problems(t, s))
				}
				if !bytes.Equal(must(os.ReadFile(result.Quarantined[0])), bad) {
					t.Error("the damaged pack was not kept as it was")
				}
				for i, ref := range refs {
					if _, err := get(t, s, ref); errors.Is(err, recovery.ErrDamaged) != slices.Contains(c.lost, i) {
						t.Errorf("object %d: %v", i, err)
					}
					wantData(t, s, put(t, s, noise(byte(i), objectSize), none), noise(byte(i), objectSize))
				}
			})
		}
	}
}

func TestADeltaComesBackWithItsBase(t *testing.T) {
	for _, way := range []string{"stored again", "pack put back"} {
		t.Run(way, func(t *testing.T) {
			s, path, refs := onePack(t)
			good, edited := must(os.ReadFile(path)), flipped(noise(3, objectSize), 9)
			delta := put(t, s, edited, refs[3])
			check(t, os.WriteFile(path, flipped(good, 160<<10), 0o600))
			if result := must(s.Repair(t.Context())); result.LostObjects != 3 {
				t.Fatalf("got %+v", result)
			}
			if _, err := collect(t, s, delta); !errors.Is(err, recovery.ErrDamaged) {
				t.Fatalf("collecting meanwhile: %v", err)
			}
			if way == "stored again" {
				put(t, s, noise(3, objectSize), none)
			} else {
				check(t, os.WriteFile(path, good, 0o600))
			}
			must(s.Repair(t.Context()))
			must(collect(t, s, delta))
			wantData(t, s, delta, edited)
		})
	}
}

func TestAWrongIndexStopsCollectionAndIsRebuilt(t *testing.T) {
	for name, statement := range map[string]string{
		"emptied":       `DELETE FROM objects`,
		"packs gone":    `DELETE FROM packs`,
		"wrong offsets": `UPDATE objects SET offset = offset + 1 WHERE NOT has_refs`,
		"wrong pack":    `UPDATE objects SET pack = 3 WHERE pack = 1`,
		"no references": `UPDATE objects SET has_refs = 0`,
	} {
		t.Run(name, func(t *testing.T) {
			s, _, refs := onePack(t)
			root := put(t, s, nil, none, refs[0], put(t, s, flipped(noise(1, objectSize), 9), refs[1]))
			must(s.db.Exec(statement))
			if _, found := inspect(t, s, root); len(found) == 0 {
				t.Error("the check found nothing")
			}
			if _, err := collect(t, s, root); !errors.Is(err, recovery.ErrDamaged) {
				t.Errorf("collecting: %v", err)
			}
			first, second := must(s.Repair(t.Context())), must(s.Repair(t.Context()))
			whole, found := inspect(t, s, append(refs, root)...)
			if !whole || len(found)+len(first.Quarantined) > 0 || !first.IndexChanged || second.IndexChanged {
				t.Errorf("%+v, then %+v; whole: %t; problems %q", first, second, whole, found)
			}
		})
	}
}

func TestAnIndexMarkedAsStaleIsNotTrusted(t *testing.T) {
	s, path, refs := onePack(t)
	check(t, errors.Join(os.Remove(path), datadir.MarkIndexStale(s.dir)))
	wantData(t, s, put(t, s, noise(0, objectSize), none), noise(0, objectSize))
	if _, err := collect(t, s); err == nil {
		t.Error("it was collected")
	}
	result := must(s.Repair(t.Context()))
	if len(result.MissingPacks) != 1 || result.MissingPacks[0]+packSuffix != filepath.Base(path) {
		t.Errorf("got %+v", result)
	}
	must(collect(t, s, refs[0]))
}
