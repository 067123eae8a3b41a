package render

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	noHTML     = "text is escaped for JSON, not for HTML"
	writesNull = "{{{x}}} writes JSON, so null or a missing name gives null"
	noPartials = "partials are refused"
)

var differsByDesign = map[string]string{
	"interpolation/HTML Escaping":                              noHTML,
	"interpolation/Implicit Iterators - HTML Escaping":         noHTML,
	"sections/Implicit Iterator - HTML Escaping":               noHTML,
	"interpolation/Triple Mustache Null Interpolation":         writesNull,
	"interpolation/Ampersand Null Interpolation":               writesNull,
	"interpolation/Triple Mustache Context Miss Interpolation": writesNull,
	"interpolation/Ampersand Context Miss Interpolation":       writesNull,
	"delimiters/Partial Inheritence":                           noPartials,
	"delimiters/Post-Partial Behavior":                         noPartials,
}

// TestMustacheSpec runs the JSON files of https://github.com/mustache/spec.
func TestMustacheSpec(t *testing.T) {
	t.Parallel()
	folder := os.Getenv("HOOKLINE_TEST_MUSTACHE_SPEC")
	if folder == "" {
		t.Skip("set HOOKLINE_TEST_MUSTACHE_SPEC to the specs folder of the Mustache specification")
	}
	for _, module := range []string{"comments", "delimiters", "interpolation", "inverted", "sections"} {
		var suite struct {
			Tests []struct {
				Name, Template, Expected string
				Data                     json.RawMessage
			}
		}
		file, err := os.ReadFile(filepath.Join(folder, module+".json"))
		if err == nil {
			err = json.Unmarshal(file, &suite)
		}
		if err != nil || len(suite.Tests) == 0 {
			t.Fatalf("no cases for %s: %v", module, err)
		}
		for _, c := range suite.Tests {
			name := module + "/" + c.Name
			got, ok := expandInString(c.Template, c.Data)
			if reason, differs := differsByDesign[name]; differs == (ok && got == c.Expected) {
				t.Errorf("%s: got %q, the suite expects %q; listed as differing: %q", name, got, c.Expected, reason)
			} else if differs {
				t.Logf("%s differs: %s", name, reason)
			}
		}
	}
}

// expandInString renders a template that is not JSON as if it stood inside a JSON string.
func expandInString(source string, data []byte) (string, bool) {
	template, err := Parse(strings.ReplaceAll(source, `"`, `\"`))
	if err != nil {
		return "", false
	}
	out, stopped := expand(append([]node{{text: `"`}}, template.nodes...), nil, Event{Data: data}, maxOutputSize)
	return strings.ReplaceAll(string(out[1:]), `\"`, `"`), stopped == nil
}
