package portal

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/hookline/hookline"
)

func TestParseTime(t *testing.T) {
	now := time.Date(2027, 3, 10, 15, 30, 0, 0, time.UTC)
	for want, spellings := range map[string][]string{
		"10 Mar 2027, 13:30:00 UTC": {"2h", "2 Hours ago", "-120m", " 120 mins\r\n", "last 2 hours", "2027-03-10T13:30:00Z", "2027-03-10t14:30:00.000+01:00",
			"2027-03-10 13:30", "2027-03-10T13:30", "2027-03-10 08:30:00 -0500", "2027-03-10 13:30:00+00", "10 Mar 2027, 13:30:00 UTC",
			"march 10, 2027 1:30 pm", "Wed, 10 Mar 2027 13:30:00 GMT", "10 Mar 2027, 1:30pm", "1804685400"},
		"9 Mar 2027, 00:00:00 UTC": {"Yesterday", "2027-3-9", "2027/03/09", "9 March 2027", "9 Mar 2027, 12am"},
		"3 Mar 2027, 15:30:00 UTC": {"7d", "a week ago", "last week"},
	} {
		for _, text := range spellings {
			if got, err := parseTime("since", text, now); err != nil || moment(got) != want {
				t.Errorf("%q: got %v, %v; want %s", text, got, err, want)
			}
		}
	}
	for _, text := range []string{"", "01/02/2027", "2027-02-30", "2 months ago", "1,5h", "24", "2027-03-10 13:30 EST", "soon"} {
		if got, err := parseTime("since", text, now); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}

func TestFilterValuesSurviveTheForm(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOf(rapid.StringOf(rapid.RuneFrom([]rune("a7é ,\"\\\n\t\u200b")))).Draw(t, "values")
		written := writeValues(values)
		if got, err := parseValues(written); err != nil || !slices.Equal(got, values) || strings.Contains(written, "\n") {
			t.Fatalf("%s was read as %q, %v", written, got, err)
		}
	})
}

func TestHighlightingChangesOnlyWhiteSpace(t *testing.T) {
	const data = `{"z":12345678901234567890.10,"a\":":["\u00e9\\",-1e+3,true,null,{}],"":"<b>"}`
	var text strings.Builder
	for _, token := range highlight([]byte(data)) {
		text.WriteString(token.Text)
	}
	if got := strings.Join(strings.Fields(text.String()), ""); got != data {
		t.Errorf("got %s", got)
	}
}

func TestEveryErrorCodeIsExplained(t *testing.T) {
	for _, code := range []hookline.ErrorCode{
		hookline.ErrorTimeout, hookline.ErrorDNS, hookline.ErrorConnection, hookline.ErrorTLS, hookline.ErrorBlocked, hookline.ErrorInterrupted,
		hookline.ErrorHTTPStatus, hookline.ErrorChallenge, hookline.ErrorTemplate, hookline.ErrorSecretUnavailable,
	} {
		if explain(0, code) == "" {
			t.Errorf("%s has no explanation", code)
		}
	}
}

func TestFiguresNeverOverstate(t *testing.T) {
	got := []string{successRate(hookline.Tally{Succeeded: 9999, Failed: 1}), bounded(99_999), bounded(hookline.MaxCount), span(59600 * time.Millisecond)}
	if want := []string{"99.9%", "99,999", "100,000+", "1 minute"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
