package portal

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"html/template"
	"io/fs"
	"net/http"
	"strings"
	"time"
)

//go:embed assets templates snippets
var files embed.FS

// assetSum is one checksum for all assets, so that they can name each other by relative paths.
func assetSum() string {
	sum := sha256.New()
	names, _ := fs.Glob(files, "assets/*") // embedded files cannot fail to be read
	for _, name := range names {
		content, _ := files.ReadFile(name)
		sum.Write(content)
	}
	return hex.EncodeToString(sum.Sum(nil)[:6])
}

// serveAsset also answers for another version's checksum, as happens during a rolling upgrade, but lets nobody keep that.
func (p *portal) serveAsset(w http.ResponseWriter, r *http.Request) {
	if r.PathValue("sum") == p.assetSum {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, files, "assets/"+r.PathValue("name"))
}

func (p *portal) parseTemplates() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"at": p.at, "in": p.in, "href": p.href,
		"asset":    func(name string) string { return p.at("assets", p.assetSum, name) },
		"relative": func(t time.Time) string { return relative(t, p.root.Now()) },
		"moment":   moment, "span": span, "millis": millis, "number": number, "bounded": bounded, "plural": plural, "percent": percent,
		"successRate": successRate, "shortURL": shortURL, "sentence": sentence, "join": strings.Join, "highlight": highlight,
		"health": health, "deliveryBadge": deliveryBadge, "eventBadge": eventBadge, "noticeBadge": noticeBadge,
		"answer": answer, "explain": explain, "whyDisabled": whyDisabled,
		"fault": func(f faults, field string) fieldFault { return fieldFault{field, f[field]} },
		"entry": func(section, current, href, icon, text string) navEntry {
			return navEntry{link{text, href, section == current}, icon}
		},
	}).ParseFS(files, "templates/*.html"))
}

type fieldFault struct{ Field, Message string }

type navEntry struct {
	link
	Icon string
}
