package retention

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"uhoh/recovery"
	"uhoh/recovery/ledger"
)

const fileSize = 10_000

var usual = Compaction{All: time.Hour, FiveMinutes: 14 * day, Hourly: 30 * day, Daily: 180 * day, Weekly: true}

// project is a history whose second source is a folder.
type project struct {
	*history
	id     int64
	events []recovery.Event // each with the snapshot that it led to
}

func newProject(t testing.TB) *project {
	p := &project{history: newHistory(t)}
	source := ledger.Source{Name: "site", Kind: ledger.Folder, Status: ledger.Active, Settings: []byte("{}")}
	p.check(p.ledger.Save(&source))
	p.id = source.ID
	return p
}

// file is content that does not compress.
func file(seed int) recovery.Object {
	data := make([]byte, fileSize)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(data)
	return recovery.Object{Data: data}
}

// shot describes a snapshot. It holds the files with these seeds, or else one new file.
type shot struct {
	age      time.Duration
	files    []int
	deleted  int64
	refs     int64
	severity recovery.Severity
	message  string
}

// take stores all the snapshots in one pack, and records them.
func (p *project) take(shots ...shot) {
	session := must(p.store.Session(p.Context()))
	defer session.Close()
	c := &recovery.Commit{}
	record := func() {
		p.check(session.Flush())
		c.Head = p.head
		p.check(p.ledger.Record(p.id, c))
		p.events, c = append(p.events, c.Events...), &recovery.Commit{}
	}
	for _, s := range shots {
		if p.puts++; s.files == nil {
			s.files = []int{1000 + p.puts}
		}
		var tree recovery.Object
		for _, seed := range s.files {
			tree.Refs = append(tree.Refs, must(session.Put(file(seed), recovery.Ref{})))
		}
		e := recovery.Event{Time: now.Add(-s.age), Before: p.head.State}
		e.After = recovery.State{Ref: must(session.Put(tree, recovery.Ref{})), Time: e.Time}
		e.Severity, e.Files.Deleted, e.DeletedRefs = cmp.Or(s.severity, recovery.Info), s.deleted, s.refs
		e.Artifact = must(session.Put(recovery.Object{Refs: []recovery.Ref{e.Before.Ref, e.After.Ref}}, recovery.Ref{}))
		if s.message != "" {
			record()
		}
		p.head.State = e.After
		c.States, c.Events, c.Label.Message = append(c.States, e.After), append(c.Events, e), s.message
		if s.message != "" {
			record()
		}
	}
	record()
}

func aged(ages ...time.Duration) (shots []shot) {
	for _, age := range ages {
		shots = append(shots, shot{age: age})
	}
	return shots
}

// kept numbers the snapshots and the events that are left, from 0 in the order they were taken.
func (p *project) kept() (snapshots, events []int) {
	states := must(p.ledger.States(p.id))
	for i, e := range p.events {
		if slices.ContainsFunc(states, func(s recovery.State) bool { return idOf(s) == idOf(e.After) }) {
			snapshots = append(snapshots, i)
		}
		if !must(p.ledger.Event(e.ID)).Expired {
			events = append(events, i)
		}
	}
	return snapshots, events
}

func (p *project) expect(policy Policy, snapshots, events []int) {
	p.Helper()
	p.collectBy(policy)
	if gotSnapshots, gotEvents := p.kept(); !slices.Equal(gotSnapshots, snapshots) || !slices.Equal(gotEvents, events) {
		p.Errorf("kept snapshots %v and events %v, want %v and %v", gotSnapshots, gotEvents, snapshots, events)
	}
}

func files(n float64) func(int64) int64 { return func(int64) int64 { return int64(n * fileSize) } }

func TestThinningKeepsTheLastOfEachPeriod(t *testing.T) {
	const hour, minute = time.Hour, time.Minute
	p := newProject(t)
	p.take(aged( // now is noon on a Sunday
		212*day, 211*day, 205*day, // two weeks
		40*day+2*hour, 40*day+hour, 39*day, // two days
		20*day-10*minute, 20*day-50*minute, 20*day-70*minute, // two hours
		124*minute, 121*minute, 119*minute, // two periods of five minutes
		4*minute, 3*minute, 2*minute)...)
	policy := Policy{Folders: usual}
	for range 2 {
		p.expect(policy, []int{1, 2, 4, 5, 7, 8, 10, 11, 12, 13, 14}, []int{2, 5, 8, 11, 12, 13, 14})
	}
	if p.readable(p.events[0].After.Ref) {
		t.Error("a snapshot that was thinned out is still stored")
	}
	policy.Folders.Weekly = false
	p.expect(policy, []int{2, 4, 5, 7, 8, 10, 11, 12, 13, 14}, []int{5, 8, 11, 12, 13, 14})
}

func TestWhatAFolderNeverLoses(t *testing.T) {
	p := newProject(t)
	p.take(aged(400*day, 399*day)...)
	p.take(shot{age: 300 * day, message: "works"}, shot{age: 299 * day}, shot{age: 200 * day}, shot{age: 199 * day},
		shot{age: 100 * day}, shot{age: 31 * day, severity: recovery.Critical}, shot{age: 30*day + 1},
		shot{age: 30 * day, severity: recovery.Warn}, shot{age: day}, shot{})
	p.check(p.ledger.Pin(p.id, p.events[0].After, true))
	p.head.Intent = &recovery.Intent{Target: recovery.Target{Since: p.events[4].Time}, Saved: p.events[6].After.Ref}
	p.take()
	p.expect(Policy{Quota: files(0)}, []int{0, 2, 4, 6, 8, 9, 11}, []int{0, 9})
}

func TestAMissingFolderKeepsItsLastSnapshotUntilItIsBack(t *testing.T) {
	p := newProject(t)
	p.take(shot{age: 101 * day}, shot{age: 100 * day}, shot{age: 99 * day, files: []int{}, severity: recovery.Critical})
	p.expect(Policy{Quota: files(0)}, []int{1, 2}, []int{2})
	p.take(shot{})
	p.expect(Policy{Quota: files(0)}, []int{3}, nil)
}

func TestADeletionOutlivesItsSnapshotsUnlessRoomIsShort(t *testing.T) {
	p := newProject(t)
	p.take(shot{age: 9 * day}, shot{age: 8 * day, deleted: 1}, shot{age: 6 * day}, shot{age: 5 * day, deleted: 1}, shot{age: 4 * day}, shot{})
	p.expect(Policy{Keep: 7 * day, Quota: files(2.5)}, []int{5}, []int{3})
	p.expect(Policy{Keep: 7 * day, Quota: files(1.5)}, []int{5}, nil)
}

func TestADeletedBranchLastsAsLongAsADeletedFile(t *testing.T) {
	p := newProject(t)
	p.take(shot{age: 9 * day}, shot{age: 8 * day, refs: 1}, shot{age: 6 * day}, shot{age: 5 * day, refs: 1}, shot{age: 4 * day}, shot{})
	p.expect(Policy{Keep: 7 * day, Quota: files(2.5)}, []int{5}, []int{3})
}

func TestTheQuotaTakesTheOldestFirst(t *testing.T) {
	p := newProject(t)
	for n := range 6 { // the files that all share cost nothing
		p.take(shot{age: time.Duration(6-n) * day, files: []int{1, 2, 3, 4, 10 + n}})
	}
	p.expect(Policy{Folders: usual, Quota: files(5.5)}, []int{0, 1, 2, 3, 4, 5}, []int{0, 1, 2, 3, 4, 5})
	p.expect(Policy{Folders: usual, Quota: files(2.5)}, []int{3, 4, 5}, []int{4, 5})
}

func TestALabelOverTheQuotaDoesNotCostRecentHistory(t *testing.T) {
	p := newProject(t)
	p.take(shot{age: 9 * day, files: []int{1, 2, 3, 4, 5, 6}, message: "large"})
	p.take(aged(3*day, 2*day, 30*time.Minute, 20*time.Minute, 0)...)
	p.expect(Policy{Folders: usual, Quota: files(4.5)}, []int{0, 2, 3, 4, 5}, []int{0, 3, 4, 5})
	p.expect(Policy{Folders: usual, Quota: files(1.5)}, []int{0, 4, 5}, []int{0, 5})
}

func TestTheStateBeforeAWipeSurvivesManySnapshotsAndTheQuota(t *testing.T) {
	p := newProject(t)
	work := []int{1, 2, 3, 4, 5, 6, 7, 8}
	shots := []shot{{age: 2 * day, files: work}, {age: day, files: []int{}, deleted: 8, severity: recovery.Critical}}
	for n := range 200 {
		shots = append(shots, shot{age: time.Duration(200-n) * time.Second})
	}
	p.take(shots...)
	p.expect(Policy{Keep: 7 * day, Folders: usual, Quota: files(3.5)}, []int{0, 1, 198, 199, 200, 201}, []int{0, 1, 199, 200, 201})

	session := must(p.store.Session(t.Context()))
	defer session.Close()
	for i, ref := range must(session.Get(p.events[1].Before.Ref)).Refs {
		if !slices.Equal(must(session.Get(ref)).Data, file(work[i]).Data) {
			t.Errorf("file %d differs", i)
		}
	}
	if size := p.store.Size(); size > 13*fileSize {
		t.Errorf("the store still takes %d bytes", size)
	}
}

func TestTheQuotaIsAskedWhileTheStoreIsFree(t *testing.T) {
	p := newProject(t)
	p.take(shot{})
	var asked []int64
	p.collectBy(Policy{Quota: func(source int64) int64 {
		if p.readable(p.head.State.Ref) {
			asked = append(asked, source)
		}
		return 0
	}})
	if !slices.Equal(asked, []int64{p.id}) {
		t.Errorf("asked about %v", asked)
	}
}
