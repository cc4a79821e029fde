//go:build unix

package filesnap_test

import (
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"uhoh/recovery"
)

func TestOwnRulesHaveTheLastWord(t *testing.T) {
	p := newProject(t, `printf 'dist\nmedia\n' > .gitignore; mkdir -p dist build node_modules/patched node_modules/other media notes/private
		touch dist/a build/a node_modules/patched/a node_modules/other/a notes/a notes/private/a notes/b.bak
		head -c 2000000 /dev/zero > media/film`)
	p.wantUnkept("dist", "media", "node_modules")
	p.sh(`printf '\357\273\277!dist/\r\n!media\r\n!node_modules/patched/\r\n*.bak\r\n' > .uhohignore; echo private/ > notes/.uhohignore`)
	p.wantUnkept("node_modules/other", "notes/b.bak", "notes/private")
}

func TestBudgetKeepsSecretsAndTheSmallest(t *testing.T) {
	p := newProject(t, `printf '.env\nsmall\nmedium\nlarge\nhuge\n' > .gitignore; mkdir small medium large huge
		fill() { head -c $2 /dev/zero > $1; }
		fill .env 500000; fill small/a 1000; fill small/oversize 9000000; fill medium/a 400000; fill large/a 450000; fill huge/a 900000; fill huge/b 900000`)
	p.wantUnkept("huge", "large", "small/oversize")
}

func TestWhatStopsBeingKeptIsAnEvent(t *testing.T) {
	p := newProject(t, `echo uploads > .gitignore; mkdir uploads notes; echo a > uploads/a; echo b > notes/b`)
	last, _ := p.point()
	for _, c := range []struct {
		script, note string
		severity     recovery.Severity
	}{
		{`head -c 2000000 /dev/zero > uploads/film`, "budget_bytes or 50,000 such files): uploads", recovery.Warn},
		{`printf 'notes\n.uhohignore\n' > .uhohignore`, "(left out by .uhohignore): notes", recovery.Info},
	} {
		if e := p.after(c.script); len(e) != 1 || e[0].Type != recovery.Gap || e[0].Severity != c.severity || !strings.HasSuffix(e[0].Note, c.note) {
			t.Fatalf("%s: got %+v", c.script, e)
		}
	}
	p.sh(`rm -r uploads`)
	p.Apply(only(last, "uploads"))
	p.prints(`cat uploads/a`, "a")
}

func TestLimitsGoByKindOfFile(t *testing.T) {
	p := newProject(t, `seq 1000 > text; head -c 3000 /dev/zero > binary; head -c 2000 /dev/zero > exact`, func(p *project) { p.config.BinaryBytes = 2000 })
	p.wantUnkept("binary")
	time.Sleep(300 * time.Millisecond) // so that the cache holds them, and has to notice the new limits
	p.wantUnkept("binary")
	p.config.BinaryBytes, p.config.TextBytes = megabyte, 2000
	p.wantUnkept("text")
	p.config.CopyBytes = 2500
	p.wantUnkept("binary", "text")
}

func TestDatabasesAreNeverCopied(t *testing.T) {
	p := newProject(t, `printf 'SQLite format 3\0rest' > any.name; echo log > any.name-wal; echo index > any.name-shm
		printf '\067\177\006\202rest' > gone.db-wal; echo prose > travel-journal
		mkdir -p pg/pg_wal; echo 15 > pg/PG_VERSION`)
	p.wantUnkept("any.name", "gone.db-wal", "pg")
	if c := p.coverage(); c.Files != 1 {
		t.Fatalf("got %+v, want only travel-journal", c)
	}
}

func TestUnreadableIsNotDeleted(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root can read everything")
	}
	p := newProject(t, tenFiles)
	if events := p.after(`chmod 0 src README`); len(events) != 1 || events[0].Type != recovery.Gap || events[0].Loss {
		t.Fatalf("got %+v", events)
	}
	p.wantUnkept("README", "src")
}

func TestOnlyWhatChangedIsReadAndStored(t *testing.T) {
	var read atomic.Int64
	p := newProject(t, tenFiles+`head -c 7000000 /dev/urandom > blob`, func(p *project) { p.config.Progress = func(string) { read.Add(1) } })
	reads := func(script string) int64 {
		time.Sleep(300 * time.Millisecond)
		p.Look(recovery.Look{})
		read.Store(0)
		p.after(script)
		return read.Load()
	}
	state := p.Head().State
	if n := reads(`touch src/passing; rm src/passing`); n != 0 || p.Head().State.Time != state.Time {
		t.Errorf("a scan with no change read %d files, and went from %v to %v", n, state, p.Head().State)
	}
	if n := reads(`echo more >> src/3.txt`); n != 1 {
		t.Errorf("one edit made a scan read %d files", n)
	}
	size := p.Store.Size()
	p.Cycle(p.does(`(echo inserted; cat blob) > x; mv x blob`))
	if grown := p.Store.Size() - size; grown > 4200000 {
		t.Errorf("an insertion cost %d bytes, which is more than the largest chunk", grown)
	}
	p.check(os.WriteFile(p.config.Cache, []byte("a cache that is garbage, from start to end"), 0o600))
	p.Cycle(p.does(`rm src/4.txt`))
}

func TestSpecialModeBitsComeBack(t *testing.T) {
	p := newProject(t, `for mode in 4755 2711 1644 444; do echo x > $mode; chmod $mode $mode; done`)
	start, files := p.point()
	p.sh(`rm -f *`)
	p.Apply(start)
	p.Expect("after the restore", files)
}
