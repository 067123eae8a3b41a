package portal

import (
	"strings"

	"github.com/hookline/hookline/signature"
)

type catalogueView struct {
	Groups  []eventGroup
	Filters map[string]string
}

func (v *visit) catalogue() error {
	var view catalogueView
	if catalog := v.engine.Catalog(v.Scope); catalog != nil {
		view = catalogueView{eventGroups(catalog), catalog.Filters}
	}
	return show(v, "catalogue", "Event types", view)
}

type signaturesView struct {
	Formats, Languages []link
	Format, Code       string
	Headers            signature.HeaderNames
}

func (v *visit) signatures() error {
	var view signaturesView
	view.Formats, view.Format = v.tabs("format", string(v.engine.Config().Format),
		choice{"standard", "standard"}, choice{"hex", "hex"}, choice{"x-webhook", "x-webhook"})
	languages, language := v.tabs("language", "node", choice{"node", "Node.js"}, choice{"python", "Python"}, choice{"go", "Go"})
	view.Languages, view.Headers = languages, signature.Format(view.Format).Headers()

	// The other two formats sign alike, under other header names.
	name := "hex-" + language
	if language == "go" {
		name = "go"
	} else if signature.Format(view.Format) == signature.Standard {
		name = "standard-" + language
	}
	code, err := files.ReadFile("snippets/" + name + ".txt")
	if err != nil {
		return err
	}
	view.Code = strings.NewReplacer("$FORMAT", view.Format,
		"$TIMESTAMP", strings.ToLower(view.Headers.Timestamp), "$SIGNATURE", strings.ToLower(view.Headers.Signature)).Replace(string(code))
	return show(v, "signatures", "Verify signatures", view)
}
