package config

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"uhoh/recovery"
)

// setting is one key of a Config.
type setting struct {
	section, name string
	value         reflect.Value
	least, most   float64
}

func (s setting) key() string { return s.section + "." + s.name }

func (c *Config) settings() []setting {
	var all []setting
	for section, values := range reflect.ValueOf(c).Elem().Fields() {
		for field, value := range values.Fields() {
			s := setting{section: section.Tag.Get("toml"), name: field.Tag.Get("toml"), value: value}
			_, _ = fmt.Sscanf(field.Tag.Get("range"), "%g,%g", &s.least, &s.most) // a switch has no range
			all = append(all, s)
		}
	}
	return all
}

func (c *Config) find(key string) (setting, error) {
	var keys []string
	for _, s := range c.settings() {
		if s.key() == key {
			return s, nil
		}
		keys = append(keys, s.key())
	}
	return setting{}, recovery.WithHint(recovery.Errorf(recovery.ErrUsage, "there is no setting %q", key), "the settings are "+strings.Join(keys, ", "))
}

func (s setting) inRange() bool {
	if s.value.Kind() == reflect.Bool {
		return true
	}
	n := s.value.Convert(reflect.TypeFor[float64]()).Float()
	return n >= s.least && n <= s.most
}

func (s setting) complaint() error {
	want := "true or false"
	if kind := s.value.Kind(); kind != reflect.Bool {
		want = fmt.Sprintf("a number from %s to %s", decimal(s.least), decimal(s.most))
		if kind == reflect.Int64 {
			want = "a whole" + want[1:]
		}
	}
	return fmt.Errorf("%s must be %s", s.key(), want)
}

func decimal(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

// String returns the value as TOML.
func (s setting) String() string {
	if s.value.CanFloat() {
		return decimal(s.value.Float())
	}
	return fmt.Sprint(s.value.Interface())
}

func (s setting) parse(text string) error {
	var value any
	var err error
	switch text = strings.TrimSpace(text); s.value.Kind() {
	case reflect.Bool:
		value, err = strconv.ParseBool(text)
	case reflect.Int64:
		value, err = strconv.ParseInt(text, 10, 64)
	default:
		value, err = strconv.ParseFloat(text, 64)
	}
	if s.value.Set(reflect.ValueOf(value)); err != nil || !s.inRange() {
		return recovery.Errorf(recovery.ErrUsage, "%w, not %q", s.complaint(), text)
	}
	return nil
}

// Get returns the value of a key such as db_guard.enabled, as TOML and JSON write it.
func (c Config) Get(key string) (string, error) {
	s, err := c.find(key)
	if err != nil {
		return "", err
	}
	return s.String(), nil
}
