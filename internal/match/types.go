// Package match checks events and decides which subscriptions want them.
package match

import (
	"errors"
	"fmt"
	"strings"
)

const maxTypeLength = 128

// CheckType reports an error unless eventType is dot-separated words of
// letters, digits, '_' and '-', at most 128 characters in all.
func CheckType(eventType string) error {
	if err := checkLength(eventType); err != nil {
		return err
	}
	if !isDottedWords(eventType) {
		return fmt.Errorf("%q is not an event type: use words of letters, digits, _ and - joined by dots, such as booking.created", eventType)
	}
	return nil
}

// CheckPattern reports an error unless pattern is an event type, a type
// followed by ".*", or "*".
func CheckPattern(pattern string) error {
	if err := checkLength(pattern); err != nil {
		return err
	}
	if pattern != "*" && !isDottedWords(strings.TrimSuffix(pattern, ".*")) {
		return fmt.Errorf("%q is not an event type or pattern: use a type such as booking.created, a prefix such as booking.*, or * for all", pattern)
	}
	return nil
}

// Type reports whether any of the patterns, which passed [CheckPattern], takes eventType.
func Type(patterns []string, eventType string) bool {
	for _, pattern := range patterns {
		prefix, wild := strings.CutSuffix(pattern, "*")
		if pattern == eventType || wild && strings.HasPrefix(eventType, prefix) {
			return true
		}
	}
	return false
}

func checkLength(name string) error {
	if name == "" {
		return errors.New("an event type is required, such as booking.created")
	}
	if len(name) > maxTypeLength {
		return fmt.Errorf("an event type may have at most %d characters, not %d", maxTypeLength, len(name))
	}
	return nil
}

func isDottedWords(name string) bool {
	inWord := false
	for _, c := range []byte(name) {
		switch {
		case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z', '0' <= c && c <= '9', c == '_', c == '-':
			inWord = true
		case c == '.' && inWord:
			inWord = false
		default:
			return false
		}
	}
	return inWord
}
