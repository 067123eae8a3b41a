package api

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"html/template"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"github.com/hookline/hookline"
)

var (
	//go:embed reference.html
	referenceHTML string
	//go:embed reference.css
	referenceCSS string
)

// referenceRoute serves the OpenAPI document as one page, with no script and nothing to fetch.
func (s *server) referenceRoute(document func() ([]byte, error)) {
	page := sync.OnceValues(func() ([]byte, error) {
		text, err := document()
		if err != nil {
			return nil, err
		}
		return renderReference(text)
	})
	style := sha256.Sum256([]byte(referenceCSS))
	policy := "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(style[:]) +
		"'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
	s.guard(new(endpoint{route: "GET /docs", needs: noKey}.describe(huma.Operation{})),
		func(w http.ResponseWriter, _ *http.Request, _ *hookline.Engine) error {
			html, err := page()
			if err != nil {
				return err
			}
			s.hurry(w)
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			w.Header().Set("Content-Security-Policy", policy)
			_, _ = w.Write(html)
			return nil
		})
}

// reference is as much of an OpenAPI document as the page shows.
type (
	reference struct {
		Info            struct{ Title, Version, Description string }
		Tags            []struct{ Name, Description string }
		Paths, Webhooks map[string]map[string]*operation
		Components      struct{ Schemas map[string]*shape }
	}
	operation struct {
		Method, Path                      string
		OperationID, Summary, Description string
		Tags                              []string
		Roles                             []string `json:"x-roles"`
		Parameters                        []struct {
			Name, In, Description string
			Required              bool
			Schema                *shape
		}
		RequestBody *message
		Responses   map[string]*message
	}
	message struct {
		Description string
		Content     map[string]struct{ Schema *shape }
	}
)

func renderReference(document []byte) ([]byte, error) {
	var r reference
	if err := json.Unmarshal(document, &r); err != nil {
		return nil, err
	}
	page, err := template.New("").Funcs(template.FuncMap{"split": strings.Split, "upper": strings.ToUpper}).Parse(referenceHTML)
	if err != nil {
		return nil, err
	}
	var html bytes.Buffer
	err = page.Execute(&html, &r)
	return html.Bytes(), err
}

func (*reference) Style() template.CSS { return template.CSS(referenceCSS) }

// Operations returns those with a tag, by path.
func (r *reference) Operations(tag string) (tagged []*operation) {
	for _, items := range []map[string]map[string]*operation{r.Paths, r.Webhooks} {
		for _, path := range slices.SortedFunc(maps.Keys(items), scopedFirst) {
			for _, method := range []string{"post", "get", "patch", "put", "delete"} {
				if op := items[path][method]; op != nil && slices.Contains(op.Tags, tag) {
					op.Method, op.Path = method, path
					tagged = append(tagged, op)
				}
			}
		}
	}
	return tagged
}

func scopedFirst(a, b string) int {
	return strings.Compare(strings.TrimPrefix(a, inScope), strings.TrimPrefix(b, inScope)) +
		2*(strings.Count(b, inScope)-strings.Count(a, inScope))
}

// Body returns a message's schema, if it is JSON.
func (m *message) Body() *shape {
	if m == nil {
		return nil
	}
	return m.Content["application/json"].Schema
}

// Success returns the status of the usual answer. A 200 beside another is for repeats.
func (op *operation) Success() string {
	statuses := slices.Sorted(maps.Keys(op.Responses))
	statuses = slices.DeleteFunc(statuses, func(status string) bool { return status == "default" })
	return statuses[len(statuses)-1]
}
