package servetest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// client asks no proxy, and keeps enough connections for a load.
var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}

// StatusError is an answer other than a 2xx.
type StatusError struct {
	Status int
	Body   string
}

func (e *StatusError) Error() string { return fmt.Sprintf("status %d: %s", e.Status, e.Body) }

// Call makes a request with [APIKey]; see [Node.CallWith].
func (n *Node) Call(ctx context.Context, method, path string, in, out any) error {
	return n.CallWith(ctx, APIKey, method, path, in, out)
}

// CallWith sends in as JSON, leaving the bytes of a [json.RawMessage] as they are, and decodes
// the answer into out. Either may be nil. An answer other than a 2xx gives a [StatusError].
func (n *Node) CallWith(ctx context.Context, key, method, path string, in, out any) error {
	url := n.URL()
	if url == "" {
		return ErrDown
	}
	var body bytes.Buffer
	if in != nil {
		encoder := json.NewEncoder(&body)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(in); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, url+path, &body)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+key)
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return err
	case response.StatusCode/100 != 2:
		return &StatusError{response.StatusCode, string(answer)}
	case out == nil:
		return nil
	}
	return json.Unmarshal(answer, out)
}
