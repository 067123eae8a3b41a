package cli

import (
	"cmp"
	"fmt"
	"log/slog"
	"reflect"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/internal/egress"
)

// A setting is a flag with the tag `setting`, which also makes it a variable. The tag's value
// names the function in settingTypes that reads it.
var settingTypes = map[string]kong.Mapper{
	"text":     reader(func(text string) (string, error) { return text, nil }),
	"word":     reader(func(text string) (string, error) { return strings.ToLower(text), nil }),
	"switch":   switchReader{reader(parseSwitch)},
	"count":    reader(parseCount),
	"ports":    reader(parsePorts),
	"duration": reader(parseDuration),
	"or-never": reader(parseDurationOrNever),
	"schedule": reader(parseSchedule),
	"address":  reader(parseAddress),
	"url":      reader(parseBaseURL),
	"role":     reader(parseRole),
	"level":    reader(parseLevel),
	"catalog":  reader(readCatalog),
}

// variable returns the environment variable of a setting's flag.
func variable(flag string) string {
	if flag == "server" {
		flag = "url" // --url is a subscription's
	}
	return "HOOKLINE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// badSetting blames a setting, spelt as the engine spells them.
func badSetting(name, format string, args ...any) error {
	return &hookline.FieldError{Field: name, Problem: fmt.Sprintf(format, args...)}
}

// settingOptions teach kong about settings. Its own support for variables reads only the
// real environment, takes an empty value for a value, and quotes bad ones, which may be keys.
func settingOptions(getenv func(string) string) []kong.Option {
	declare := func(node kong.Visitable, next kong.Next) error {
		if value, ok := node.(*kong.Value); ok && value.Tag.Has("setting") {
			value.Mapper = settingTypes[value.Tag.Get("setting")]
			value.Help += " [" + variable(value.Name) + "]"
		}
		return next(nil)
	}
	resolve := func(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
		if text := getenv(variable(flag.Name)); text != "" && flag.Tag.Has("setting") {
			return text, nil
		}
		return nil, nil
	}
	return []kong.Option{
		kong.PostBuild(func(k *kong.Kong) error { return kong.Visit(k.Model, declare) }),
		kong.Resolvers(kong.ResolverFunc(resolve)),
	}
}

// reader makes a parser into a setting's mapper. The parser never sees an empty text.
func reader[T any](parse func(string) (T, error)) kong.MapperFunc {
	return func(ctx *kong.DecodeContext, target reflect.Value) error {
		token, err := ctx.Scan.PopValue("setting")
		if err != nil {
			return badSetting(ctx.Value.Name, "needs a value; write one that starts with a dash after an equals sign")
		}
		var value T
		if text := cmp.Or(tidy(token.String()), ctx.Value.Default); text != "" {
			if value, err = parse(text); err != nil {
				return badSetting(ctx.Value.Name, "%v", err)
			}
		}
		target.Set(reflect.ValueOf(value).Convert(target.Type()))
		return nil
	}
}

// switchReader takes --flag, --flag=no and --flag no.
type switchReader struct{ kong.Mapper }

func (switchReader) IsBool() bool { return true }

func (s switchReader) Decode(ctx *kong.DecodeContext, target reflect.Value) error {
	if !ctx.Scan.Peek().IsValue() {
		target.SetBool(true)
		return nil
	}
	return s.Mapper.Decode(ctx, target)
}

// policySettings say where webhooks may go.
type policySettings struct {
	PrivateTargets string   `setting:"text" placeholder:"LIST" help:"Private destinations to open, such as n8n:5678,10.0.0.0/24:8080."`
	AllowedPorts   []uint16 `setting:"ports" sep:"none" placeholder:"443" help:"Ports of public destinations."`
}

func (s *policySettings) policy() (egress.Policy, error) {
	private, err := egress.ParsePrivateTargets(s.PrivateTargets)
	if err != nil {
		return egress.Policy{}, badSetting("private_targets", "%v", err)
	}
	return egress.Policy{Ports: s.AllowedPorts, Private: private}, nil
}

func (p *Process) logger(level slog.Level) *slog.Logger {
	return slog.New(slog.NewTextHandler(p.Stderr, &slog.HandlerOptions{Level: level}))
}
