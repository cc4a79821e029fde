package cli

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const demoServer = "package main\n\nconst port = 8080\n\n// routes\n// go\n// here\n\nconst greeting = \"hello\"\n"

// files is the demo's second accident, in the folder around the database.
func (d *demo) files(ctx context.Context) error {
	var before string
	edited := strings.Replace(demoServer, "hello", "welcome", 1)
	return steps(
		func() error {
			d.line("")
			d.paint(bold, "5. The shop has files too, and git would have neither its .env nor its uploads. Guard the folder.")
			files := map[string]string{".env": "API_KEY=demo\n", ".gitignore": ".env\nuploads/\n", "server.go": demoServer}
			for i := range 6 {
				files[fmt.Sprintf("uploads/photo%d.jpg", i)] = strings.Repeat("pixel", i+1)
			}
			return d.write(files)
		},
		func() error { return d.uhoh(ctx, "add") },
		func() (err error) {
			d.line("")
			d.paint(bold, "6. The agent cleans up what git ignores, while you edit server.go.")
			d.line("$ rm -r .env uploads")
			if err = d.write(map[string]string{"server.go": edited}); err == nil {
				before, err = d.walk()
			}
			return errors.Join(err, os.Remove(filepath.Join(d.project(), ".env")), os.RemoveAll(filepath.Join(d.project(), "uploads")))
		},
		func() error { return d.uhoh(ctx, "timeline", "--source", "fs") },
		func() error { return d.uhoh(ctx, "recover", "latest", "--apply") },
		func() error {
			d.line("")
			d.paint(bold, "7. Check with a plain walk of the folder.")
			after, err := d.walk()
			d.line("before the accident: %s", before)
			d.line("after the recovery:  %s", after)
			if err != nil || after != before {
				return errors.Join(err, errors.New("the demo's files did not come back as they were"))
			}
			d.paint(green, "Verified: the files are back, and your edit is still there.")
			return nil
		})
}

func (d *demo) write(files map[string]string) error {
	for name, content := range files {
		path := filepath.Join(d.project(), name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) walk() (string, error) {
	sum, files := sha256.New(), 0
	err := filepath.Walk(d.project(), func(path string, info fs.FileInfo, err error) error {
		if err != nil || info.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		fmt.Fprintf(sum, "%q %v %d %q\n", path, info.Mode(), info.ModTime().UnixNano(), content)
		files++
		return err
	})
	return fmt.Sprintf("%d files with their modes and times, SHA-256 %.8x", files, sum.Sum(nil)), err
}
