package mysql

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"uhoh/dbguard/internal/engine"
	"uhoh/schemas"
)

const scriptHeader = `-- A recovery planned by uhoh. The database must exist. Run it with:
--   mysql --binary-mode --comments DATABASE < FILE
-- It drops some triggers while their tables are locked, and creates them again.
-- If it stops with an error in between, create them from the statements below.
`

// script prints statements for the mysql client.
type script struct{ *bufio.Writer }

func (s script) run(st statement) error {
	if !st.compound {
		_, err := fmt.Fprintf(s, "%s;\n", st.sql)
		return err
	}
	delimiter := "$$"
	for n := 0; strings.Contains(st.sql+"$", delimiter); n++ {
		delimiter = fmt.Sprintf("$%d$", n)
	}
	// The delimiter has a line of its own, in case the body ends in a comment.
	_, err := fmt.Fprintf(s, "DELIMITER %s\n%s\n%[1]s\nDELIMITER ;\n", delimiter, st.sql)
	return err
}

func (d *database) Export(w io.Writer, work *engine.Work) error {
	p, err := newPlan(work, "") // the script runs in whichever database the client selects
	if err != nil {
		return err
	}
	p.locked = map[schemas.ID]bool{}
	for _, id := range p.tablesToLock() {
		p.locked[id] = true
	}
	out := script{bufio.NewWriter(w)}
	if _, err := out.WriteString(scriptHeader); err != nil {
		return err
	}
	setUp := func(out runner) error { return run(out, baseSettings, writeSettings, "SET sql_safe_updates = 0") }
	lock := func(out runner) error {
		if sql := lockStatement(nil, append(p.tablesToLock(), p.sequencesUsed()...)); sql != "" {
			return run(out, "SET autocommit = 0", sql)
		}
		return nil
	}
	for _, step := range []func(runner) error{setUp, p.prepare, lock, p.rehearse, p.write, p.finish, unlock, p.addLateChecks, p.publish} {
		if err := step(out); err != nil {
			return err
		}
	}
	return out.Flush()
}
