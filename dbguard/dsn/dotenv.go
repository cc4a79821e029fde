package dsn

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// definition matches NAME=value, where a quoted value may span lines. The
// dotenv libraries do not fit: they turn a missing variable into nothing, and
// quote the file, secrets and all, in their errors.
var definition = regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?([A-Za-z_][\w.]*)(?:[ \t]*=|: )[ \t]*` +
	`((?:"(?:[^"\\]|\\.)*"|'[^']*')[ \t]*(?:#.*)?$|.*)`)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// readDotenvFiles returns each variable's right side, unevaluated, so that a
// fault in a line matters only if that line is used. Later definitions win.
func readDotenvFiles(dir string) (map[string]string, error) {
	definitions := map[string]string{}
	for _, name := range []string{".env", ".env.local"} {
		path := filepath.Join(dir, name)
		content, err := os.ReadFile(path)
		// Python projects often call their virtual environment .env.
		if errors.Is(err, fs.ErrNotExist) || isDir(path) {
			continue
		}
		if err == nil {
			content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
		}
		if err != nil {
			return nil, refuse(fmt.Sprintf("cannot read %s: %v", name, err), "make it readable, or give the connection string itself")
		}
		for _, m := range definition.FindAllStringSubmatch(lineEnds.Replace(string(content)), -1) {
			definitions[m[1]] = m[2]
		}
	}
	return definitions, nil
}
