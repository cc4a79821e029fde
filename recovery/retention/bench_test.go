package retention

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"uhoh/recovery"
)

// longHistory has 10,000 snapshots, two minutes apart, of 100 folders with 100
// files each. Every snapshot changes one file, and has a pack of its own.
func longHistory(b *testing.B) *project {
	const snapshots, width = 10_000, 100
	p, random := newProject(b), rand.New(rand.NewPCG(1, 2))
	session := must(p.store.Session(b.Context()))
	defer session.Close()
	newFile := func() recovery.Ref {
		p.puts++
		return must(session.Put(recovery.Object{Data: fmt.Append(nil, "file ", p.puts)}, recovery.Ref{}))
	}
	var folders [width][width]recovery.Ref
	var top [width]recovery.Ref
	putFolder := func(i int) { top[i] = must(session.Put(recovery.Object{Refs: folders[i][:]}, top[i])) }
	for i := range folders {
		for j := range folders[i] {
			folders[i][j] = newFile()
		}
		putFolder(i)
	}
	for n := range snapshots {
		i := random.IntN(width)
		folders[i][random.IntN(width)] = newFile()
		putFolder(i)
		e := recovery.Event{Time: now.Add(time.Duration(n-snapshots) * 2 * time.Minute), Before: p.head.State}
		e.Severity = recovery.Info
		e.After = recovery.State{Ref: must(session.Put(recovery.Object{Refs: top[:]}, e.Before.Ref)), Time: e.Time}
		e.Artifact = must(session.Put(recovery.Object{Refs: []recovery.Ref{e.Before.Ref, e.After.Ref}}, recovery.Ref{}))
		p.head.State = e.After
		p.check(session.Flush())
		p.check(p.ledger.Record(p.id, &recovery.Commit{Head: p.head, States: []recovery.State{e.After}, Events: []recovery.Event{e}}))
	}
	return p
}

// BenchmarkCollect is for -benchtime 1x: the first run keeps everything and merges
// the packs, the second also measures against a quota, and the third thins.
func BenchmarkCollect(b *testing.B) {
	p := longHistory(b)
	everything := Compaction{All: 30 * day}
	for _, c := range []struct {
		name   string
		policy Policy
	}{
		{"merge", Policy{Folders: everything}},
		{"quota", Policy{Folders: everything, Quota: func(int64) int64 { return 2 << 20 }}},
		{"thin", Policy{Folders: usual}},
	} {
		b.Run(c.name, func(b *testing.B) {
			var result Collected
			for b.Loop() {
				result = must(Collect(b.Context(), p.ledger, p.store, c.policy, now))
			}
			b.ReportMetric(float64(result.ExpiredStates), "expired")
		})
	}
}
