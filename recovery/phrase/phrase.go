// Package phrase has the wording that the sources and the command line share.
package phrase

import (
	"fmt"
	"strings"
)

// Word quotes text for a command that the user may paste into a shell.
func Word(text string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-"
	if text != "" && strings.Trim(text, safe) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// First cuts a list down to what is shown, and counts the rest.
func First[T any](all []T, most int) (shown []T, more int) {
	shown = all[:min(len(all), most)]
	return shown, len(all) - len(shown)
}

// Few names the first of some things in a sentence: "a, b and 3 more".
func Few(names []string, most int) string {
	shown, more := First(names, most)
	if more == 0 {
		return strings.Join(shown, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), more)
}
