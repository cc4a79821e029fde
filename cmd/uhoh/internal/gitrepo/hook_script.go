package gitrepo

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"uhoh/recovery"
)

const (
	newScript  = "#!/bin/sh\n"
	blockStart = "# >>> uhoh >>>"
	blockEnd   = "# <<< uhoh <<<"
	// madeFile on the first marker lets removal tell our file from an equal one of the user's.
	madeFile = " (made this file)"
)

// block is strict, so that a lost marker cannot cost the user's own lines. At
// the end of a script with no final line feed it takes the one before it.
var block = func() *regexp.Regexp {
	lines := `[ \t]*` + blockStart + `.*\n[ \t]*\(.*\|\| true.*\n[ \t]*` + blockEnd
	return regexp.MustCompile(`(?m)^` + lines + `\r?\n|\n?^` + lines + `\z`)
}()

var shells = []string{"sh", "ash", "bash", "dash", "ksh", "mksh", "zsh"}

func isShellScript(script string) bool {
	firstLine, _, _ := strings.Cut(script, "\n")
	interpreter, named := strings.CutPrefix(strings.TrimPrefix(firstLine, "\ufeff"), "#!")
	if !named {
		// Git gives a text without an interpreter to sh.
		return !strings.Contains(script, "\x00")
	}
	for _, word := range strings.Fields(interpreter) {
		program := strings.TrimSuffix(path.Base(word), ".exe")
		if program != "env" && program != "busybox" && word[0] != '-' && !strings.Contains(word, "=") {
			return slices.Contains(shells, program)
		}
	}
	return false
}

// withBlock puts the block first, where no exit or exec can come before it.
func withBlock(script, command string, ours bool) string {
	start := blockStart
	if ours {
		start += madeFile
	}
	// The final comment absorbs a carriage return that an editor may add.
	lines := start + "\n(" + command + ") </dev/null || true # never stops the commit\n" + blockEnd
	if !strings.HasPrefix(script, "#!") {
		return lines + "\n" + script
	}
	firstLine, rest, ended := strings.Cut(script, "\n")
	if !ended {
		return firstLine + "\n" + lines
	}
	return firstLine + "\n" + lines + "\n" + rest
}

// withoutBlock also reports whether the file was made for the block.
func (f hookFile) withoutBlock() (script string, ours bool, err error) {
	script = block.ReplaceAllString(f.script, "")
	if strings.Contains(script, blockStart) || strings.Contains(script, blockEnd) {
		return "", false, recovery.WithHint(fmt.Errorf("uhoh's lines in the hook %s have been edited", f.path),
			fmt.Sprintf("delete them yourself, from %q to %q", blockStart, blockEnd))
	}
	return script, strings.Contains(f.script, blockStart+madeFile), nil
}
