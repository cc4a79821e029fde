// Package gitrepo hands snapshots to the user's repository, by running their git.
package gitrepo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"uhoh/recovery"
)

// userSetting matches the GIT_ variables that describe the user's installation.
// The others, as a hook inherits them, would redirect git to another repository or index.
var userSetting = regexp.MustCompile(`^GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|COUNT|KEY_\d+|VALUE_\d+)|EXEC_PATH|ATTR_NOSYSTEM|CEILING_DIRECTORIES|DISCOVERY_ACROSS_FILESYSTEM)=`)

// git is one way to run git: in a folder, with extra variables and settings.
type git struct {
	dir           string
	env, settings []string
}

func (g git) withEnv(variables ...string) git {
	g.env = slices.Concat(g.env, variables)
	return g
}

func (g git) withSettings(settings ...string) git {
	g.settings = slices.Concat(g.settings, settings)
	return g
}

// run returns git's output without its final line feed.
func (g git) run(ctx context.Context, input string, args ...string) (string, error) {
	options := []string{"-C", g.dir}
	for _, setting := range g.settings {
		options = append(options, "-c", setting)
	}
	cmd := exec.CommandContext(ctx, "git", append(options, args...)...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "GIT_") && !userSetting.MatchString(variable)
	}), g.env...)
	var complaint bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &complaint
	out, err := cmd.Output()
	switch {
	case err == nil:
		return strings.TrimSuffix(string(out), "\n"), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return "", recovery.WithHint(errors.New("git is not installed"), "install git, or add its folder to PATH")
	}
	return "", gitError{args[0], strings.Join(strings.Fields(complaint.String()), " "), err}
}

// list runs a command that reads and writes records that end in NUL.
func (g git) list(ctx context.Context, input []string, args ...string) ([]string, error) {
	var records strings.Builder
	for _, record := range input {
		records.WriteString(record + "\x00")
	}
	out, err := g.run(ctx, records.String(), args...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

type gitError struct {
	command, complaint string
	cause              error
}

func (e gitError) Error() string {
	return "git " + e.command + ": " + cmp.Or(e.complaint, e.cause.Error())
}

func (e gitError) Unwrap() error { return e.cause }

// isNo reports whether err is only git's way to answer a question with no.
func isNo(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

// repository runs git at the top of a work tree.
type repository struct {
	git
	gitDir string
	prefix string // from the top to the folder that was opened: empty, or ending in a slash
}

func open(ctx context.Context, dir string) (repository, error) {
	var answers [3]string
	// One call each, since a path may hold a line feed.
	for i, question := range []string{"--show-toplevel", "--absolute-git-dir", "--show-prefix"} {
		var err error
		if answers[i], err = (git{dir: dir}).run(ctx, "", "rev-parse", question); err != nil {
			if _, ok := errors.AsType[gitError](err); ok {
				err = recovery.WithHint(fmt.Errorf("no git work tree can be used at %s: %w", dir, err),
					"see what `git status` says there; `git init` makes a repository")
			}
			return repository{}, err
		}
	}
	return repository{git{dir: filepath.FromSlash(answers[0])}, answers[1], answers[2]}, nil
}

// against interprets a relative path as git does, from the top of the work tree.
func (r repository) against(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(r.dir, path)
}

// inScratch runs git with the repository's objects and settings, but with a new
// work tree at dir and an index beside it.
func (r repository) inScratch(dir string) (git, error) {
	g := git{dir: dir}.
		withEnv("GIT_DIR="+r.gitDir, "GIT_WORK_TREE="+dir, "GIT_INDEX_FILE="+dir+".index").
		withSettings("core.fsmonitor=", "core.hooksPath="+os.DevNull, "core.splitIndex=false", "core.untrackedCache=false",
			"core.sparseCheckout=false", "index.sparse=false", "core.safecrlf=false")
	return g, os.Mkdir(dir, 0o700)
}
