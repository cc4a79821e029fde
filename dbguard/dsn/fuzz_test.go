package dsn_test

import (
	"net/url"
	"strings"
	"testing"

	"uhoh/dbguard/dsn"
)

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"postgres://u:p@[::1]:1,b/a?ssl=true", "u:p@tcp(h)/a?tls=x", "host=h password='a\\''", `Host=h;Pwd="a""";`,
		`export A="${B:-sqlite:///a.db}" # c`, `A=b mysql -u"u" -p --host h a`, "psql -d", "jdbc:postgresql:a", "file://localhost/a"} {
		f.Add(seed)
	}
	o := project(f, nil, nil)
	f.Fuzz(func(t *testing.T, input string) {
		target, err := dsn.Parse(input, o)
		if err != nil {
			expectRefusal(t, input, err, "")
		} else if target.Conn == "" || target.Name() == "" {
			t.Errorf("Parse(%q) is incomplete: %v", input, target)
		}
	})
}

// However a password breaks the string around it, none of it is shown.
func FuzzPasswordIsNeverShown(f *testing.F) {
	for _, password := range awkwardPasswords {
		f.Add(password)
	}
	o := project(f, nil, nil)
	f.Fuzz(func(t *testing.T, middle string) {
		password := "s3cret" + middle + "s3cret"
		for _, form := range []string{"postgres://u:%@h/app", "mysql://u:%@h/app?x=y", "u:%@tcp(h)/app", "u:%@h/app", "postgres:/u:%@h/app",
			`URL="postgres://u:%@h/app"`, "psql 'postgres://u:%@h/app'"} {
			input := strings.Replace(form, "%", password, 1)
			if target, err := dsn.Parse(input, o); err != nil {
				expectRefusal(t, input, err, "")
			} else if shown := target.String() + target.Name() + target.Address(); strings.Contains(shown, "s3cret") {
				t.Errorf("Parse(%q) shows %s", input, shown)
			}
		}
		if !strings.ContainsRune(password, 0) {
			escaped := strings.ReplaceAll(url.QueryEscape(password), "+", "%20")
			expectAll(t, o, pg("u", password, "h:5432", "app"), "postgres://u:"+escaped+"@h/app")
			expectAll(t, o, my("u", password, "h:3306", "app"), "mysql://u:"+escaped+"@h/app")
		}
	})
}
