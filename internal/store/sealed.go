package store

import (
	"encoding/json"

	"github.com/hookline/hookline/internal/seal"
)

// Secret is a signing secret and the Ed25519 key made with it.
type Secret struct {
	Secret     string `json:"secret"`
	PrivateKey string `json:"private_key"`
	Until      int64  `json:"until,omitempty"` // the end of its grace; the current secret has none
}

// Private is what a subscription sends that may itself be a credential.
type Private struct {
	Query   string            `json:"query,omitempty"` // with its question mark
	Headers map[string]string `json:"headers,omitempty"`
}

// binding ties a sealed value to its row and column, so it is of no use copied to another.
func (s *Subscription) binding(column string) string {
	return column + "/" + s.Scope + "/" + s.ID.String()
}

func sealJSON[T []Secret | Private](keys *seal.Keyring, value T, binding string) []byte {
	plain, _ := json.Marshal(value) //nolint:errchkjson // strings and integers always encode
	return keys.Seal(plain, binding)
}

func openJSON[T []Secret | Private](keys *seal.Keyring, sealed []byte, binding string) (value T, err error) {
	plain, err := keys.Open(sealed, binding)
	if err == nil {
		err = json.Unmarshal(plain, &value)
	}
	return value, err
}

// SealSecrets sets the secrets, the current one first.
func (s *Subscription) SealSecrets(keys *seal.Keyring, secrets []Secret) {
	s.Secrets = sealJSON(keys, secrets, s.binding("secrets"))
}

// OpenSecrets returns the secrets, the current one first.
func (s *Subscription) OpenSecrets(keys *seal.Keyring) ([]Secret, error) {
	return openJSON[[]Secret](keys, s.Secrets, s.binding("secrets"))
}

// SealPrivate sets the query and headers. With neither, nothing depends on the key.
func (s *Subscription) SealPrivate(keys *seal.Keyring, p Private) {
	s.Private = nil
	if p.Query != "" || len(p.Headers) > 0 {
		s.Private = sealJSON(keys, p, s.binding("private"))
	}
}

// OpenPrivate returns the query and headers.
func (s *Subscription) OpenPrivate(keys *seal.Keyring) (Private, error) {
	if len(s.Private) == 0 {
		return Private{}, nil
	}
	return openJSON[Private](keys, s.Private, s.binding("private"))
}
