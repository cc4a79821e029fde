//go:build !cgo || !linux

package statement

// postgresParser is absent from this build, so the tokenizer serves.
var postgresParser parseFunc
