//go:build unix

package filesnap_test

import (
	"os"
	"strings"
	"testing"

	"uhoh/recovery"
)

// repository has a pack that is over the small limit, loose objects, a second branch and a stash.
const repository = tenFiles + `git init -qb main; head -c 1200000 /dev/urandom > big; git add .; git commit -qm first; git rm -q big; git commit -qm second
	git gc -q; git branch side; echo more >> README; git commit -qam unpushed; echo stashed >> README; git stash -q`

func withSmallLimit(p *project) { p.config.CopyBytes = megabyte }

const gitState = `git fsck --full --no-dangling 2>&1; git for-each-ref; git symbolic-ref HEAD; git stash list --format=%H; git status --porcelain`

func TestLostRepositoryComesBack(t *testing.T) {
	for name, damage := range map[string]func(*project){
		"with the folder": func(p *project) { p.check(os.RemoveAll(p.root)) },
		"alone":           func(p *project) { p.sh(`rm -rf .git`) },
		"made anew":       func(p *project) { p.sh(`rm -rf .git; git init -qb other`) },
		"with a commit":   func(p *project) { p.sh(`rm -rf .git; git init -qb other; git add .; git commit -qm fresh`) },
		"cloned anew": func(p *project) {
			p.sh(`git clone -qb side . ../clone; rm -rf .git; mv ../clone/.git .; rm -r ../clone`)
		},
		"its objects": func(p *project) { p.sh(`rm -rf .git/objects`) },
		"its objects overwritten": func(p *project) {
			p.sh(`find .git/objects -type f -name '*.pack' -o -type f -path '*/objects/??/*' | while read -r f; do chmod u+w $f; echo rot | dd of=$f bs=1 seek=12 conv=notrunc; done`)
		},
		"its refs": func(p *project) { p.sh(`rm -rf .git/refs`) },
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, repository, withSmallLimit)
			want := p.sh(gitState)
			start, files := p.point()
			damage(p)
			loss := p.Loss()
			if loss.Type != recovery.EmergencyDelete {
				t.Fatalf("got %+v", loss)
			}
			p.Apply(p.Reversal(loss))
			p.Expect("after the recovery", files)
			p.prints(gitState, want)
			if again := p.Preview(p.Reversal(loss)); !again.Empty() || again.Blocking > 0 {
				t.Fatalf("a second recovery has something to do: %+v", again)
			}
			damage(p)
			p.Apply(start)
			p.Expect("after the restore", files)
			p.prints(gitState, want)
		})
	}
}

func TestMovedRefsAreNamedAndNotMoved(t *testing.T) {
	p := newProject(t, repository, withSmallLimit)
	want := p.sh(gitState)
	start, _ := p.point()
	p.sh(`git reset -q --hard HEAD~1; git branch -qD side; git stash clear; git checkout -qb later; git reflog expire --expire=now --all; git gc -q --prune=now`)
	refs := p.sh(`git for-each-ref`)
	preview := p.Preview(start)
	p.Apply(start)
	p.prints(`git for-each-ref; git fsck --no-dangling 2>&1; tail -1 README`, refs+"\nmore")
	for _, warning := range preview.Warnings {
		p.sh(strings.Split(warning, "`")[1])
	}
	p.prints(`git branch -qD later; git reset -q; `+gitState, want)
}

func TestGitOptionPutsBackRefsAndKeepsObjects(t *testing.T) {
	p := newProject(t, repository, withSmallLimit)
	want := p.sh(gitState)
	start, _ := p.point()
	later := p.sh(`git checkout -qb later; echo x > x; git add x; git commit -qm later; git rev-parse HEAD; touch .git/index.lock`)
	start.Git = true
	restored := p.Apply(start)
	p.prints(`rm .git/index.lock; `+gitState, want)
	p.prints(`git cat-file -t `+later, "commit")
	p.Apply(p.Reversal(restored))
	p.prints(`git rev-parse HEAD; git status --porcelain`, later)
}

func TestCommitsInTheNewRepositoryAreLaterWork(t *testing.T) {
	p := newProject(t, repository, withSmallLimit)
	want := p.sh(gitState)
	p.Look(recovery.Look{})
	replaced := p.event(`rm -rf .git; git init -q`)
	p.sh(`git add .; git commit -qm later`)
	p.mentions(p.Conflicts(replaced), "other commits")
	p.Apply(with(replaced, recovery.Overwrite))
	p.prints(gitState, want)
}

func TestRepositoryIsNeverRemoved(t *testing.T) {
	p := newProject(t, tenFiles)
	start, _ := p.point()
	p.sh(`mkdir nested; cd nested; git init -q; echo a > a; git add a; git commit -qm a`)
	start.Git = true
	p.mentions(p.Preview(start), "nested/.git was not there then")
	p.Apply(start)
	p.prints(`git -C nested log --format=%s; ls nested`, "a")
}

func TestNestedRepositoryComesBack(t *testing.T) {
	p := newProject(t, tenFiles+`git init -q; echo build > .gitignore; mkdir -p nested/build; cd nested; git init -q; echo a > build/a; git add .; git commit -qm inner`)
	p.wantUnkept() // the outer repository's rules end at the inner one
	files := p.fingerprint()
	p.Apply(p.event(`rm -rf nested`))
	p.Expect("after the recovery", files)
	p.prints(`cd nested; git fsck 2>&1; git status --porcelain; git log --format=%s`, "inner")
}

func TestDeletedRefsAreALoss(t *testing.T) {
	const moreRefs = `; for n in 2 3; do echo $n >> README; git stash -q; done; git tag -a v1 -m v1; git branch same
		git checkout -q side; git commit -q --allow-empty -m unmerged; git checkout -q main`
	const held = `git for-each-ref refs/heads refs/tags; git stash list --format=%H | sort`
	for damage, deleted := range map[string]int64{
		`git branch -qD side`:                  1,
		`git pack-refs --all; git tag -d v1`:   1,
		`git stash drop -q`:                    1,
		`git stash drop -q 'stash@{1}'`:        1,
		`git stash clear; git branch -qD side`: 4,
		`git branch -qD side; echo new > new`:  1,
		`git branch -qd same`:                  0,
		`git branch -m side other`:             0,
		`git stash pop -q`:                     0,
		`git commit -q --allow-empty -m on`:    0,
	} {
		t.Run(damage, func(t *testing.T) {
			p := newProject(t, repository+moreRefs, withSmallLimit)
			want := p.sh(held)
			p.Look(recovery.Look{})
			p.sh(damage)
			e := p.Look(recovery.Look{})[0]
			if e.DeletedRefs != deleted || e.Loss != (deleted > 0 || e.Files.Modified > 0) {
				t.Fatalf("got %+v, want %d deleted refs", e.Description, deleted)
			}
			if deleted == 0 {
				return
			}
			p.sh(`git reflog expire --expire=now HEAD; git prune --expire=now`)
			preview := p.Preview(p.Reversal(e))
			if !preview.LeavesDeletedRefs {
				t.Errorf("the preview does not say that refs stay lost: %+v", preview)
			}
			p.Look(recovery.Look{})
			p.Apply(p.Reversal(e))
			for _, warning := range preview.Warnings {
				p.sh(strings.Split(warning, "`")[1])
			}
			p.prints(`git fsck --no-dangling 2>&1; `+held, want)
		})
	}
}
