package interop

import (
	"io"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/api"
	"github.com/hookline/hookline/hooklinetest"
)

const catalog = `
filters: {seats: seats}
events:
  booking.created:
    schema:
      type: object
      required: [seats, guest]
      properties:
        seats: {type: integer}
        guest: {$ref: "#/$defs/guest"}
      $defs:
        guest: {type: object, required: [name], properties: {name: {type: string}}}
`

func TestGeneratedTypeScriptClient(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t).withPackages()
	engine := hooklinetest.New(t, hookline.Config{Catalog: must(hookline.ParseCatalog([]byte(catalog)))})
	server := httptest.NewServer(api.New(engine.Engine, api.Options{}))
	defer server.Close()
	document, err := server.Client().Get(server.URL + "/openapi.json")
	if err != nil {
		t.Fatal(err)
	}
	defer document.Body.Close()

	w.run(nil, "node", "node_modules/openapi-typescript/bin/cli.js", w.write("openapi.json", string(must(io.ReadAll(document.Body)))), "-o", "schema.ts")
	w.run(nil, "node", "node_modules/typescript/bin/tsc", "--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022",
		w.write("client.mts", read("testdata/client.mts")))
	receiver, key := hooklinetest.NewReceiver(t), must(engine.CreateKey(t.Context(), hookline.RoleOperator, ""))
	printed := w.run(nil, "node", "client.mjs", server.URL, key.Key, receiver.URL)

	got := receiver.Next(t)
	if want := "active " + got.Header.Get("Webhook-Event-Id") + " data\n"; printed != want {
		t.Errorf("the client printed %q, want %q", printed, want)
	}
	if !strings.HasSuffix(string(got.Body), `"data":{"seats":2,"guest":{"name":"Zoë"}}}`) {
		t.Errorf("the receiver got %s", got.Body)
	}
}
