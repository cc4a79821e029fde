package mysql

import (
	"context"
	"regexp"
	"slices"
	"strings"
)

var definer = regexp.MustCompile("^[^(]*?DEFINER=`((?:[^`]|``)*)`@`((?:[^`]|``)*)`")

// addAccounts notes whom views and stored programs run as, and which accounts
// exist, so that a recovery onto another server can name those that do not.
func (s *surveyor) addAccounts(ctx context.Context) error {
	for _, o := range s.objects {
		if m := definer.FindStringSubmatch(o.Definition); m != nil && o.Column == nil {
			o.RunsAs = strings.ReplaceAll(m[1]+"@"+m[2], "``", "`")
		}
	}
	accounts, err := s.conn.query(ctx, "SELECT User, Host FROM mysql.user")
	if refusal(err) != "" {
		return nil // most logins may not know
	}
	for _, account := range accounts {
		s.survey.Roles = append(s.survey.Roles, account[0]+"@"+account[1])
	}
	slices.Sort(s.survey.Roles)
	return err
}
