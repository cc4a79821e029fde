//go:build unix

package filesnap_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"uhoh/recovery"
)

func TestGitCleanIsReversed(t *testing.T) {
	p := newProject(t, tenFiles+`git init -q; printf '.env\nuploads/\nnode_modules/\ntarget/\n' > .gitignore; git add .; git commit -qm first
		echo SECRET=1 > .env; chmod 600 .env; mkdir -p uploads/2026 node_modules/x target .venv
		head -c 5000 /dev/urandom > uploads/2026/a.png; touch node_modules/x/index.js target/app .venv/pyvenv.cfg`,
		without("node_modules", "target", ".venv"))
	p.wantUnkept(".venv", "node_modules", "target")
	loss := p.Cycle(p.does(`git clean -fdxq`))
	p.mentions(p.Preview(p.Reversal(loss)), "(can be rebuilt): .venv, node_modules, target")
}

func TestFileThatWasNotCapturedIsNotTakenForAbsent(t *testing.T) {
	p := newProject(t, `echo a > a; echo old > was-hidden; echo was-hidden > .uhohignore`)
	start, _ := p.point()
	p.sh(`echo '*.secret' > .uhohignore; echo precious > x.secret; echo '*.tmp' > .gitignore; echo saved > y.tmp; echo new > was-hidden`)
	p.mentions(p.Preview(start), "no copy of it: x.secret")
	restored := p.Apply(start)
	p.prints(`cat x.secret was-hidden; ls y.tmp 2>/dev/null || true`, "precious\nnew")
	p.Apply(p.Reversal(restored))
	p.prints(`cat x.secret y.tmp`, "precious\nsaved")
}

func TestLargeFileIsNamedAndLeft(t *testing.T) {
	p := newProject(t, `mkdir data; echo small > data/grows; echo a > a`)
	start, _ := p.point()
	p.sh(`mkdir new; echo x > new/x; rm a`)
	for _, name := range []string{"new/huge.bin", "data/grows"} {
		p.sh(`touch ` + name)
		p.check(os.Truncate(filepath.Join(p.root, name), 1<<30))
	}
	preview := p.Preview(start)
	p.mentions(preview, "no copy of it: new/huge.bin")
	p.mentions(preview, "data/grows  there is no copy of what is there now (larger than")
	p.Apply(start)
	p.prints(`ls new; cat a; wc -c < data/grows | tr -d ' '`, "huge.bin\na\n1073741824")
	if events := p.after(`rm new/huge.bin`); len(events) != 1 || events[0].Recoverable() || !strings.HasPrefix(events[0].Note, "deleted while not kept: new/huge.bin;") {
		t.Fatalf("got %+v", events)
	}
}

func TestEditThatHidesItsTimeIsSeen(t *testing.T) {
	p := newProject(t, `echo one > a; cp -p a ../model`)
	for _, settle := range []time.Duration{0, 400 * time.Millisecond} { // once too soon for the cache, and once with it
		time.Sleep(settle)
		p.Cycle(p.does(`echo two > a; touch -r ../model a`))
	}
}

func TestNothingIsWrittenThroughALink(t *testing.T) {
	p := newProject(t, `mkdir -p ../outside conf venv/bin; echo theirs > ../outside/a; echo ours > conf/a; echo more > conf/b
		ln -s ../outside out; ln -s ../outside/a file; ln -s /no/such/python3 venv/bin/python; ln -s bin venv/bin64; echo x > plain`)
	for _, damage := range []string{
		`rm -r conf; ln -s ../outside conf`,
		`rm out; mkdir out; echo inner > out/a`,
		`rm plain; ln -s ../outside/a plain`,
		`rm file; echo replaced > file`,
		`ln -sfn elsewhere out`,
		`rm -r venv`,
	} {
		p.Cycle(p.does(damage))
		p.prints(`ls ../outside; cat ../outside/a`, "a\ntheirs")
	}
	deletion := p.event(`rm conf/b`)
	p.sh(`mv conf old; ln -s ../outside conf`)
	p.mentions(p.Conflicts(deletion), "another symlink has been put there since")
	p.Apply(with(deletion, recovery.Overwrite))
	p.prints(`ls conf ../outside`, "../outside:\na\n\nconf:\nb")
}

func TestAwkwardThingsComeBackExactly(t *testing.T) {
	p := newProject(t, `mkdir -p all/empty/deeper all/closed all/sticky; cd all
		echo key > key; chmod 600 key; echo run > run; chmod 4755 run; printf 'a\r\nb\r\n' > crlf; : > nothing
		echo x > "$(printf 'new\nline')"; echo x > ' -rf $(x) "q" *'; echo x > 😀; echo x > "$(printf '%0255d' 0)"
		echo x > "$(printf 'caf\351')" || true; touch -t 197001010000 epoch; touch -t 210001010000 future
		echo ro > closed/ro; chmod 444 closed/ro; chmod 555 closed; chmod 1777 sticky
		head -c 3500000 /dev/urandom > chunked; head -c 1048576 /dev/zero > whole; head -c 1048577 /dev/zero > justover
		mkfifo pipe`, withFolderTimes, without("pipe"))
	p.wantUnkept("all/pipe")
	p.mentions(p.Preview(p.Reversal(p.Cycle(p.does(`chmod u+w all/closed; rm -rf all`)))), "(a pipe, socket or device): all/pipe")
	p.Cycle(p.does(`cd all; chmod u+w closed; rm -f closed/ro; chmod 555 closed`))
	p.Cycle(p.does(`chmod 644 all/key; chmod 700 all/empty`))
	p.Cycle(p.does(`rmdir all/empty/deeper`))
	p.Cycle(p.does(`mv all/crlf all/CRLF; mv all/empty all/Empty`))
}

func TestWipeIsAnEmergencyOfItsOwn(t *testing.T) {
	p := newProject(t, tenFiles)
	events := p.after(`rm -r src; echo edited >> README; echo new > arrived`)
	if got := fmt.Sprint(len(events), events[0].Type, events[0].Severity, events[0].Files.Deleted, events[1].Files, events[2].Files); got !=
		"3emergency_deletecritical10 {0 1 0 [README]} {1 0 0 [arrived]}" {
		t.Fatal(got)
	}
	p.Apply(p.Reversal(events[0]))
	p.prints(`cat README arrived src/8.txt`, "hello\nedited\nnew\nfile 8")
}

func TestWhatIsNoEmergency(t *testing.T) {
	p := newProject(t, tenFiles+`git init -q; git add .; git commit -qm first`)
	for _, script := range []string{`git gc -q --prune=now`, `mv src lib`, `rm lib/[0-3].txt`, `mkdir many; cd many; seq 100 | xargs touch`, `rm many/1?`} {
		for _, e := range p.after(script) {
			if e.Severity != recovery.Info {
				t.Errorf("%s raised %+v", script, e)
			}
		}
	}
}

func TestOtherPeoplesEditsStay(t *testing.T) {
	p := newProject(t, tenFiles)
	agent := p.event(`echo broken > src/1.txt; sed 's/^5$/five/' src/deep/lines > x; mv x src/deep/lines`)
	p.after(`echo mine > src/2.txt; echo 41 >> src/deep/lines; chmod 600 src/1.txt`)
	p.Apply(agent)
	p.prints(`cat src/1.txt src/2.txt; seq 1 41 | cmp - src/deep/lines; find src -perm 600`, "file 1\nmine\nsrc/1.txt")
	if again := p.Preview(agent); !again.Empty() || again.Blocking > 0 {
		t.Fatalf("a second recovery has something to do: %+v", again)
	}
}

func TestConflicts(t *testing.T) {
	for name, c := range map[string]struct{ event, later, reason, check, skipped, overwritten string }{
		"same lines":    {`echo agent > README`, `echo person > README`, "cannot be merged", `cat README`, "person", "hello"},
		"binary":        {`printf 'a\0\n' >> src/deep/lines`, `(echo 0; cat src/deep/lines) > x; mv x src/deep/lines`, "cannot be merged", `head -1 src/deep/lines`, "0", "1"},
		"deleted since": {`echo agent > README`, `rm README`, "deleted since", `cat README 2>/dev/null || true`, "", "hello"},
		"made again":    {`rm README`, `echo again > README`, "another file", `cat README`, "again", "hello"},
		"added, edited": {`echo new > new`, `echo more >> new`, "changed since", `cat new 2>/dev/null || true`, "new\nmore", ""},
		"added folder":  {`mkdir new; echo a > new/a`, `echo b > new/b`, "added since", `ls new 2>/dev/null || true`, "b", ""},
		"mode":          {`chmod 777 README`, `chmod 600 README`, "mode", `find README -perm 600`, "README", ""},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, tenFiles)
			request := p.event(c.event)
			p.sh(c.later)
			p.mentions(p.Conflicts(request), c.reason)
			_, err := p.TryApply(with(request, recovery.Skip))
			p.check(err)
			p.prints(c.check, c.skipped)
			later := p.fingerprint()
			overwritten := p.Apply(with(request, recovery.Overwrite))
			p.prints(c.check, c.overwritten)
			p.Apply(p.Reversal(overwritten))
			p.Expect("after taking back the overwrite", later)
		})
	}
}

func TestOverwriteNeverCoversWhatIsNotKept(t *testing.T) {
	p := newProject(t, `echo a > a; echo b > b`)
	made, deleted, linked := p.event(`mkdir app; echo x > app/x`), p.event(`rm a`), p.event(`rm b`)
	p.sh(`mkdir -p app/node_modules a/node_modules; mkfifo b`)
	for _, request := range []recovery.Request{made, deleted, linked} {
		p.mentions(p.Conflicts(with(request, recovery.Overwrite)), "no copy")
	}
}

func TestRecoveryOfSomePaths(t *testing.T) {
	p := newProject(t, tenFiles)
	start, _ := p.point()
	wipe := p.event(`rm -r src README`)
	p.Apply(only(wipe, "src/deep/lines"))
	p.prints(`find . -type f`, "./src/deep/lines")
	p.sh(`echo x > src/deep/extra; echo y > stays`)
	p.Apply(only(start, "src/deep", "README"))
	p.prints(`find . -type f | LC_ALL=C sort`, "./README\n./src/deep/lines\n./stays")
	if _, err := p.TryApply(only(start, "src/misspelt")); err == nil {
		t.Fatal("a path that never existed was accepted")
	}
}

func TestManyFilesAtOnce(t *testing.T) {
	p := newProject(t, `for d in $(seq 20); do mkdir $d; (cd $d; seq 25 | xargs touch); done`)
	if loss := p.Cycle(p.does(`for f in */*; do echo $f > $f; done`)); loss.Files.Modified != 500 {
		t.Fatalf("got %+v", loss.Files)
	}
}
