package cli

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
)

func TestUsage(t *testing.T) {
	t.Parallel()
	const someID = "01a2d75b-6211-7a72-882e-0e7317dbe328"
	for args, want := range map[string]struct {
		code int
		says string
	}{
		"":                                            {0, "check-url"},
		"--version":                                   {0, "hookline 1.2.3"},
		"help serve":                                  {0, "[HOOKLINE_RETRY_SCHEDULE]"},
		"subscriptions create --help":                 {0, "Examples:"},
		"completion fish":                             {0, "complete -c hookline"},
		"complete -- subscriptions re":                {0, "resume\nreplay\n"},
		"complete -- serve --role api --retr":         {0, "--retry-schedule\n"},
		"srve":                                        {2, `did you mean "serve"`},
		"serve --timeout":                             {2, "HOOKLINE_TIMEOUT"},
		"keys create --role publisher --scope=":       {2, "is empty"},
		"keys list":                                   {2, "HOOKLINE_API_KEY"},
		"link --api-key k":                            {2, "--scope"},
		"events list --api-key k -s ..":               {2, "--scope"},
		"subscriptions delete -s acme ..":             {2, "UUID"},
		"subscriptions update " + someID:              {2, "give a field"},
		"subscriptions replay " + someID:              {2, "--since"},
		"events cancel":                               {2, "--subject"},
		"publish -t a":                                {2, "--data"},
		"publish -t a -d {oops}":                      {2, "--data: is not JSON"},
		"publish -t a data.json":                      {2, "--data @data.json"},
		"publish --deliver-at 2030-01-02T03:04":       {2, "zone"},
		"listen --secret short":                       {2, "--secret"},
		"listen --public-key whpk_x":                  {2, "--subscription"},
		"check-url https://a.example --resolve 1.2.3": {2, "--resolve"},
	} {
		t.Run(args, func(t *testing.T) {
			t.Parallel()
			env{}.run(t, strings.Fields(args)...).exits(want.code, want.says)
		})
	}
}

func TestDemo(t *testing.T) {
	t.Parallel()
	ignored := env{"ENABLED": "false", "TIMEOUT": "bad", "DATABASE_URL": "bad"}
	ending, staying := ignored.run(t, "demo"), ignored.run(t, "demo", "--stay")
	story := ending.exits(0, "answered 503", "on attempt 2", "/portal/sign-in?token=").output()
	for verb, want := range map[string]int{"published": 3, "signed": 4, "verified": 4, "failed": 1, "delivered": 3} {
		if got := strings.Count(story, "\n  "+verb); got != want {
			t.Errorf("%d lines say %s, want %d:\n%s", got, verb, want, story)
		}
	}
	staying.await("Ctrl-C")
	status, _, page := browse(t, http.MethodGet, staying.await(`http\S+token=\S+`), "", nil)
	if status != http.StatusOK {
		t.Errorf("the link answered %d", status)
	}
	contains(t, page, "/hooks")
	staying.stop()
}

func TestCheckURL(t *testing.T) {
	t.Parallel()
	each := func(file string, test func(t *testing.T, cells []string)) {
		table, err := os.ReadFile("../egress/testdata/" + file)
		must(t, err)
		for i, row := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
			cells := strings.Split(row, "\t")
			for j := range cells {
				if cells[j] == "-" {
					cells[j] = ""
				}
			}
			t.Run(fmt.Sprint(file, ":", i+2), func(t *testing.T) {
				t.Parallel()
				test(t, cells)
			})
		}
	}
	each("addresses.tsv", func(t *testing.T, cells []string) {
		c := env{"PRIVATE_TARGETS": cells[1]}.run(t, "check-url", cells[0], "--resolve", cells[2])
		if cells[3] == "allow" {
			c.exits(0, "allowed: ")
		} else {
			c.exits(exitFailed, "refused: ")
		}
	})
	each("allowlist.tsv", func(t *testing.T, cells []string) {
		c := env{"PRIVATE_TARGETS": cells[0]}.run(t, "check-url", "https://hooks.example.com", "--resolve", "93.184.215.14")
		if cells[1] == "valid" {
			c.exits(0, "public")
		} else {
			c.exits(exitUsage, "HOOKLINE_PRIVATE_TARGETS")
		}
	})
	env{}.run(t, "check-url", "https://hooks.example.com", "--resolve=").exits(exitFailed, "does not resolve")
	env{"ALLOWED_PORTS": "8443"}.run(t, "check-url", "https://hooks.example.com:8443", "--resolve=93.184.215.14").exits(0)
	env{"ALLOWED_PORTS": "x"}.run(t, "check-url", "https://hooks.example.com", "--resolve=").exits(exitUsage, "HOOKLINE_ALLOWED_PORTS")
	env{"PRIVATE_TARGETS": "127.0.0.1:9"}.run(t, "check-url", "http://127.0.0.1:9").exits(0, "listed private target")
}
