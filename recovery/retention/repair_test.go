package retention

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"uhoh/recovery"
	"uhoh/recovery/ledger"
)

func (h *history) files(folder string) []string {
	return must(filepath.Glob(filepath.Join(h.dir, folder, "*")))
}

func (h *history) health() Health { return must(Check(h.Context(), h.ledger, h.store)) }

func (p *project) nameOf(n int) string {
	return fmt.Sprintf("snapshot %s of site", p.events[n].After.Name())
}

// damagedProject has four snapshots. File 2, which only the second one holds, is in a damaged pack.
func damagedProject(t *testing.T) (p *project, pack string, good []byte) {
	p = newProject(t)
	p.take(shot{age: 4 * day, files: []int{1}})
	earlier, session := p.files("packs"), must(p.store.Session(t.Context()))
	must(session.Put(file(2), recovery.Ref{}))
	p.check(errors.Join(session.Flush(), session.Close()))
	pack = slices.DeleteFunc(p.files("packs"), func(path string) bool { return slices.Contains(earlier, path) })[0]
	p.take(shot{age: 3 * day, files: []int{1, 2}}, shot{age: 2 * day, files: []int{1, 3}}, shot{files: []int{3}})

	good = must(os.ReadFile(pack))
	bad := slices.Clone(good)
	bad[len(bad)/2] ^= 1
	p.check(os.WriteFile(pack, bad, 0o600))
	want := []string{p.nameOf(1), "event 3", "event 2"}
	if got := p.health(); len(got.Problems) != 1 || !slices.Equal(got.Affected, want) {
		t.Fatalf("got %+v", got)
	}
	if got := must(Repair(t.Context(), p.ledger, p.store)); got.LostObjects != 1 || !slices.Equal(got.Quarantined, p.files("quarantine")) {
		t.Fatalf("got %+v", got)
	}
	if _, err := Collect(t.Context(), p.ledger, p.store, Policy{Folders: usual}, now); !errors.Is(err, recovery.ErrDamaged) {
		t.Fatalf("collecting meanwhile: %v", err)
	}
	return p, pack, good
}

func TestNothingIsAbandonedThatHasComeBack(t *testing.T) {
	for _, way := range []string{"from the source", "from a backup"} {
		t.Run(way, func(t *testing.T) {
			p, pack, good := damagedProject(t)
			if way == "from a backup" {
				p.check(os.WriteFile(pack, good, 0o600))
			} else {
				session := must(p.store.Session(t.Context()))
				must(session.Put(file(2), recovery.Ref{}))
				p.check(errors.Join(session.Flush(), session.Close()))
			}
			if got := must(Abandon(t.Context(), p.ledger, p.store)); len(got.Events)+len(got.States)+len(got.Remaining) > 0 {
				t.Errorf("got %+v", got)
			}
			p.expect(Policy{Folders: usual}, []int{0, 1, 2, 3}, []int{0, 1, 2, 3})
		})
	}
}

func TestAbandonLetsGoOfExactlyWhatIsLost(t *testing.T) {
	p, _, _ := damagedProject(t)
	lost := p.events[1].After
	p.check(p.ledger.Pin(p.id, lost, true))
	p.head.Intent = &recovery.Intent{Saved: lost.Ref}
	p.head.Groups = []recovery.Group{{Event: p.events[1]}}
	p.take()
	want := Abandoned{Events: []int64{2, 3, 5}, States: []string{p.nameOf(1)}, Recoveries: []string{"site"}, Remaining: []string{}}
	if got := must(Abandon(t.Context(), p.ledger, p.store)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	if p.expect(Policy{Folders: usual}, []int{0, 2, 3}, []int{0, 3}); len(p.files("quarantine")) != 1 {
		t.Error("the damaged pack is gone")
	}
}

func TestTheNewestStateIsNeverAbandoned(t *testing.T) {
	p := newProject(t)
	p.take(shot{})
	for _, path := range p.files("packs") {
		p.check(os.Remove(path))
	}
	got := must(Abandon(t.Context(), p.ledger, p.store))
	if snapshots, _ := p.kept(); len(snapshots) != 1 || !slices.Contains(got.Remaining, p.nameOf(0)) {
		t.Errorf("got %+v", got)
	}
}

func TestADamagedBackupIsFoundAndQuarantined(t *testing.T) {
	h := newHistory(t)
	h.check(h.ledger.Backup(t.Context()))
	h.check(os.Truncate(h.files("backups")[0], 5000))
	if got := h.health(); len(got.Problems) != 1 {
		t.Errorf("got %+v", got)
	}
	if got := must(Repair(t.Context(), h.ledger, h.store)); len(got.Quarantined) != 1 || len(h.health().Problems) > 0 {
		t.Errorf("got %+v", got)
	}
}

func TestABackupFromBeforeACollectionBecomesHealthy(t *testing.T) {
	p := newProject(t)
	p.take(shot{age: 3 * day}, shot{age: 2 * day, message: "works"}, shot{age: day, files: []int{1}})
	p.check(p.ledger.Backup(t.Context()))
	p.take(shot{})
	p.expect(Policy{Folders: Compaction{All: day / 2}}, []int{1, 2, 3}, []int{2, 3})

	p.check(errors.Join(p.ledger.Close(), os.Remove(filepath.Join(p.dir, "uhoh.db"))))
	must(ledger.RestoreLatest(t.Context(), p.dir, p.key.Derive("ledger")))
	p.open()
	packs := p.files("packs")
	if _, err := Collect(t.Context(), p.ledger, p.store, Policy{}, now); err == nil || !slices.Equal(p.files("packs"), packs) {
		t.Errorf("collecting by the backup's index: %v", err)
	}
	must(Repair(t.Context(), p.ledger, p.store))
	if got := must(Abandon(t.Context(), p.ledger, p.store)); !slices.Equal(got.States, []string{p.nameOf(0)}) {
		t.Errorf("got %+v", got)
	}
	p.events = p.events[:3]
	if p.expect(Policy{Folders: usual}, []int{1, 2}, []int{2}); len(p.health().Lost) != 1 {
		t.Errorf("got %+v", p.health())
	}
}
