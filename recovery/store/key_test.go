package store

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"filippo.io/age"

	"uhoh/recovery"
)

func TestKeyIsMadeOnceAndPrivate(t *testing.T) {
	identity := must(age.GenerateX25519Identity()).String()
	for master, file := range map[string]string{"": identityFile, "correct horse": wrappedFile, identity: ""} {
		dir := t.TempDir()
		first, second := must(OpenKey(t.Context(), dir, master)), must(OpenKey(t.Context(), dir, master))
		if !first.New || second.New || !bytes.Equal(first.Derive("a"), second.Derive("a")) || bytes.Equal(first.Derive("a"), first.Derive("b")) {
			t.Errorf("%q: the second opening is not of the same key", file)
		}
		if file != "" && first.Path != filepath.Join(dir, file) || file == "" && first.Path != "" {
			t.Errorf("the key is at %q, want %q", first.Path, file)
		}
		for _, entry := range must(os.ReadDir(dir)) {
			if mode := must(entry.Info()).Mode(); mode != 0o600 && runtime.GOOS != "windows" {
				t.Errorf("%s has mode %v", entry.Name(), mode)
			}
			if master != "" && bytes.Contains(must(os.ReadFile(filepath.Join(dir, entry.Name()))), []byte("AGE-SECRET")) {
				t.Errorf("%s holds the identity in plain text", entry.Name())
			}
		}
	}
}

func TestUnusableKeysAreRefused(t *testing.T) {
	stranger := must(age.GenerateX25519Identity()).String()
	for name, c := range map[string]struct {
		made, given, want string
		removed           []string
	}{
		"wrong passphrase":        {made: "right", given: "not-it", want: "wrong passphrase"},
		"no passphrase":           {made: "right", want: "needs its passphrase"},
		"needless passphrase":     {given: "not-it", want: "uses the key file"},
		"wrong identity":          {given: stranger, want: "wrong key"},
		"wrong, with no key.pub":  {given: stranger, removed: []string{recipientFile}, want: "wrong key"},
		"half an identity":        {given: stranger[:40], want: "no valid age"},
		"no key file":             {removed: []string{identityFile}, want: "is missing"},
		"no key file nor key.pub": {removed: []string{identityFile, recipientFile}, want: "is missing"},
	} {
		t.Run(name, func(t *testing.T) {
			s := openStore(t, t.TempDir(), c.made)
			ref := put(t, s, []byte("kept"), none)
			for _, file := range c.removed {
				check(t, os.Remove(filepath.Join(s.dir, file)))
			}
			_, err := OpenKey(t.Context(), s.dir, c.given)
			if err == nil || !strings.Contains(err.Error(), c.want) || recovery.Hint(err) == "" || c.given != "" && strings.Contains(err.Error(), c.given) {
				t.Fatalf("got %v, want %q and a hint", err, c.want)
			}
			wantData(t, openStore(t, s.dir, s.key.identity.String()), ref, []byte("kept"))
		})
	}
}
