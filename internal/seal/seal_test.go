package seal_test

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/seal"
)

var plain = []byte("whsec_a secret")

func keyring(t *testing.T, list string) *seal.Keyring {
	t.Helper()
	ring, err := seal.ParseKeys(list)
	if err != nil {
		t.Fatalf("ParseKeys(%q): %v", list, err)
	}
	return ring
}

func opens(ring *seal.Keyring, sealed []byte) bool {
	got, err := ring.Open(sealed, "row")
	return err == nil && bytes.Equal(got, plain)
}

func TestFirstKeySealsAndAllOpen(t *testing.T) {
	t.Parallel()
	older, newer := seal.NewKey(), seal.NewKey()
	both := keyring(t, newer+","+older)
	if !opens(both, keyring(t, older).Seal(plain, "row")) {
		t.Error("the second key does not open")
	}
	sealed := both.Seal(plain, "row")
	if !opens(keyring(t, newer), sealed) || opens(keyring(t, older), sealed) {
		t.Error("not sealed under the first key alone")
	}
	if bytes.Contains(sealed, plain) || bytes.Equal(sealed, both.Seal(plain, "row")) {
		t.Error("sealing shows the text or repeats a nonce")
	}
}

func TestMovedOrDamagedValuesStayShut(t *testing.T) {
	t.Parallel()
	ring := keyring(t, seal.NewKey())
	sealed := ring.Seal(plain, "row")
	if _, err := ring.Open(sealed, "another row"); !errors.Is(err, seal.ErrCannotOpen) {
		t.Errorf("another row: %v", err)
	}
	for i := range sealed {
		flipped := bytes.Clone(sealed)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{flipped, sealed[:i]} {
			if _, err := ring.Open(damaged, "row"); !errors.Is(err, seal.ErrCannotOpen) {
				t.Errorf("damage at byte %d: %v", i, err)
			}
		}
	}
}

func TestKeysAsPeopleWriteThem(t *testing.T) {
	t.Parallel()
	raw := bytes.Repeat([]byte{0xfb, 0xff}, 16) // encodes to both + and /
	key := base64.StdEncoding.EncodeToString(raw)
	sealed := keyring(t, key).Seal(plain, "row")
	for _, list := range []string{
		"\ufeff" + key + "\r\n",
		" " + seal.NewKey() + " , " + key + ",",
		seal.NewKey() + "\n" + key,
		base64.RawStdEncoding.EncodeToString(raw),
		base64.URLEncoding.EncodeToString(raw),
		base64.RawURLEncoding.EncodeToString(raw),
	} {
		if !opens(keyring(t, list), sealed) {
			t.Errorf("%q gives another key", list)
		}
	}
}

func TestBadKeysAreNamedButNotQuoted(t *testing.T) {
	t.Parallel()
	good := seal.NewKey()
	for list, want := range map[string]string{
		",,":                                 "no key given",
		good + ",hunter2!":                   "key 2 of 2: it is not base64",
		good[:24]:                            "key 1 of 1: it holds 18 bytes, not 32",
		hex.EncodeToString(make([]byte, 32)): "it holds 48 bytes",
	} {
		_, err := seal.ParseKeys(list)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), list[max(0, len(list)-8):]) {
			t.Errorf("ParseKeys(%q) = %v, want %q", list, err, want)
		}
	}
}
