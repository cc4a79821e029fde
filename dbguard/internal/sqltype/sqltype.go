// Package sqltype knows which values the common types of PostgreSQL and MySQL
// hold unchanged. Servers round, cut and pad without a word, so asking them is no test.
package sqltype

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Fit says whether a type holds a value unchanged.
type Fit int

// The answers.
const (
	Unknown Fit = iota
	Yes
	No
)

// Is turns a certain answer into a Fit.
func Is(fits bool) Fit {
	if fits {
		return Yes
	}
	return No
}

var (
	declared = regexp.MustCompile(`^(character varying|[a-z]+)(?:\((\d+)(?:,(\d+))?\))?`)
	number   = regexp.MustCompile(`^-?(\d+)(?:\.(\d+))?$`)
	moment   = regexp.MustCompile(`^\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d)?(?:\.(\d+))?(\+00)?$`)

	integerBits = map[string]int{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "integer": 32, "bigint": 64}
	textBytes   = map[string]int{"tinytext": 1<<8 - 1, "text": 1<<16 - 1, "mediumtext": 1<<24 - 1, "longtext": 1<<31 - 1}
)

// Holds reports whether a column of the declared type keeps the value, given as text.
func Holds(declaration, value string) Fit {
	m := declared.FindStringSubmatch(declaration)
	if m == nil || strings.HasSuffix(declaration, "[]") || strings.HasPrefix(declaration[len(m[0]):], ".") {
		return Unknown
	}
	name := m[1]
	size, err := strconv.Atoi(m[2])
	sized := err == nil
	scale, _ := strconv.Atoi(m[3])
	_, charset, inMySQL := strings.Cut(declaration, " CHARACTER SET ")
	if inMySQL && !strings.HasPrefix(charset, "utf8mb4 ") && len(value) != utf8.RuneCountInString(value) {
		return Unknown
	}
	switch name {
	case "text", "tinytext", "mediumtext", "longtext":
		return Is(!inMySQL || len(value) <= textBytes[name])
	case "character varying", "varchar", "character", "char":
		return Is(!sized || utf8.RuneCountInString(value) <= size)
	case "enum":
		return Is(strings.Contains(declaration, "'"+strings.ReplaceAll(value, "'", "''")+"'"))
	case "numeric", "decimal":
		return holdsNumber(value, sized, size, scale)
	case "date", "timestamp", "datetime":
		if !sized && strings.Contains(declaration, "time zone") {
			size = 6 // PostgreSQL's default; MySQL's is none
		}
		return holdsMoment(value, name != "date", size)
	}
	if bits, isInteger := integerBits[name]; isInteger {
		return holdsInteger(value, bits, strings.Contains(declaration, "unsigned"))
	}
	return Unknown
}

func holdsNumber(value string, sized bool, precision, scale int) Fit {
	m := number.FindStringSubmatch(value)
	if m == nil {
		return Unknown
	}
	return Is(!sized || len(strings.TrimLeft(m[1], "0")) <= precision-scale && len(strings.TrimRight(m[2], "0")) <= scale)
}

func holdsInteger(value string, bits int, unsigned bool) Fit {
	value = Plain(value)
	n, ok := new(big.Int).SetString(value, 10)
	switch {
	case !ok || n.String() != value: // 007 is not 7
		return No
	case unsigned:
		return Is(n.Sign() >= 0 && n.BitLen() <= bits)
	case n.Sign() < 0:
		n.Not(n)
	}
	return Is(n.BitLen() < bits)
}

func holdsMoment(value string, hasTime bool, digits int) Fit {
	m := moment.FindStringSubmatch(value)
	if m == nil {
		return Unknown
	}
	return Is((hasTime || m[1] == "" || m[1] == " 00:00:00") && len(strings.TrimRight(m[2], "0")) <= digits)
}

// Plain strips what a wider type adds to a number or a date, so that 1.5 and
// 1.5000, or a day and its midnight, compare equal.
func Plain(value string) string {
	isMoment := moment.MatchString(value)
	if isMoment {
		value = strings.TrimSuffix(value, "+00")
	}
	if (isMoment || number.MatchString(value)) && strings.Contains(value, ".") {
		value = strings.TrimSuffix(strings.TrimRight(value, "0"), ".")
	}
	if isMoment {
		value = strings.TrimSuffix(value, " 00:00:00")
	}
	return value
}

var literalDefault = regexp.MustCompile(`(?i)\bDEFAULT \(?(?:'((?:[^']|'')*)'|(-?[\d.]+|true|false))`)

// IsDefault reports whether a column's definition has the value as a literal default.
func IsDefault(definition, value string) bool {
	m := literalDefault.FindStringSubmatch(definition)
	if m == nil {
		return false
	}
	switch strings.ToLower(m[2]) {
	case "true":
		return value == "t" || value == "1"
	case "false":
		return value == "f" || value == "0"
	}
	return Plain(strings.ReplaceAll(m[1], "''", "'")+m[2]) == Plain(value)
}
