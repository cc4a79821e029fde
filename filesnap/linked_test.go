//go:build unix

package filesnap_test

import (
	"testing"

	"uhoh/recovery"
)

const (
	smallRepository = `git init -qb main; echo a > a; git add .; git commit -qm first; `
	addSubmodule    = `git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib deep/lib; git commit -qm lib
		git -C deep/lib commit -q --allow-empty -m unpushed; `
	addWorktree = `git worktree add -qb side deep/lib; echo staged > deep/lib/b; git -C deep/lib add b; `
	linkedState = `git status --porcelain; cd deep/lib; git log --format=%s; git status --porcelain; git fsck --no-dangling 2>&1`
)

func TestGitDirectoryComesBackWithWhatLinksToIt(t *testing.T) {
	for name, c := range map[string]struct{ setUp, damage string }{
		"submodule": {addSubmodule, `rm -rf deep .git/modules`},
		"worktree":  {addWorktree, `git worktree remove --force deep/lib`},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, smallRepository+c.setUp)
			want := p.sh(linkedState)
			start, _ := p.point()
			p.sh(c.damage)
			p.Apply(p.Reversal(p.Loss()))
			p.prints(linkedState, want)
			p.sh(c.damage)
			p.Apply(only(start, "deep"))
			p.prints(linkedState, want)
		})
	}
}

func TestSubmoduleIsARepositoryOfItsOwn(t *testing.T) {
	p := newProject(t, smallRepository)
	without, _ := p.point()
	p.sh(addSubmodule)
	want := p.sh(linkedState)
	start, _ := p.point()
	p.Apply(p.event(`rm -rf .git/modules`))
	p.prints(linkedState, want)

	p.sh(`git -C deep/lib reset -q --hard HEAD~`)
	p.mentions(p.Preview(start), "`git --git-dir .git/modules/deep/lib update-ref refs/heads/main ")

	without.Git = true
	p.Apply(without)
	p.prints(`cat .git/modules/deep/lib/HEAD`, "ref: refs/heads/main")
}

func TestGitDirectoryOutsideIsNamed(t *testing.T) {
	p := newProject(t, `echo 'gitdir: ../main/.git/worktrees/project' > .git; echo a > a`)
	p.Look(recovery.Look{})
	p.mentions(p.Preview(p.event(`rm .git a`)), "outside the project")
}

func TestDeletedSettingsOfGitAreNamed(t *testing.T) {
	p := newProject(t, smallRepository)
	start, _ := p.point()
	p.sh(`rm .git/config .git/index`)
	p.mentions(p.Preview(start), ".git/config, .git/index")
	p.Apply(only(start, ".git/config", ".git/index"))
	p.prints(`git status --porcelain; git config core.bare`, "false")
}

func TestDamagedObjectOfGitIsNotPutBackOverASoundOne(t *testing.T) {
	const object = `f=.git/objects/$(git hash-object a | sed 's,..,&/,'); `
	p := newProject(t, smallRepository+object+`mv $f ../sound; echo rot > $f`)
	start, _ := p.point()
	p.sh(object + `mv ../sound $f; rm a`)
	p.Apply(start)
	p.prints(`git fsck 2>&1; cat a`, "a")
}
