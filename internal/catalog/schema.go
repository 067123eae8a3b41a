package catalog

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"github.com/tidwall/gjson"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/hookline/hookline/internal/rawjson"
)

const (
	schemaURL = "catalog:///schema"

	maxFaultsShown = 5
	maxFaultLength = 300 // keys come from the data, so they may be long
)

// noLoader keeps a schema from reading files or the network. The standard
// metaschemas are built into the validator.
type noLoader struct{}

func (noLoader) Load(string) (any, error) {
	return nil, errors.New("a schema may refer only to itself: put shared parts under $defs, or use a YAML anchor")
}

func compileSchema(text []byte) (*jsonschema.Schema, error) {
	if fault := rawjson.Check(text, maxNesting); fault != nil {
		return nil, errors.New(fault.String())
	}
	document, err := decode(gjson.ParseBytes(text)) // a copy, since the schema keeps its strings
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(noLoader{})
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return nil, err
	}
	schema, err := compiler.Compile(schemaURL)
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		return nil, explain(invalid.Err)
	}
	return schema, err
}

// validate checks valid JSON against a schema, if there is one.
func validate(schema *jsonschema.Schema, data []byte) error {
	if schema == nil {
		return nil
	}
	document, err := decode(rawjson.Parse(data))
	if err != nil {
		return err
	}
	return explain(schema.Validate(document))
}

// explain words a validation error as one line that holds none of the data's values.
func explain(err error) error {
	invalid, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	faults := appendFaults(nil, invalid, message.NewPrinter(language.English))
	slices.Sort(faults)
	if faults = slices.Compact(faults); len(faults) > maxFaultsShown {
		faults = append(faults[:maxFaultsShown], "and more")
	}
	return errors.New(strings.Join(faults, "; "))
}

func appendFaults(faults []string, e *jsonschema.ValidationError, p *message.Printer) []string {
	if _, aboutKey := e.ErrorKind.(*kind.PropertyNames); aboutKey || len(e.Causes) == 0 {
		place := "the top level"
		if len(e.InstanceLocation) > 0 {
			place = strconv.Quote(strings.Join(e.InstanceLocation, "."))
		}
		return append(faults, fmt.Sprintf("at %.*s: %.*s", maxFaultLength, place, maxFaultLength, describe(e.ErrorKind, p)))
	}
	for _, cause := range e.Causes {
		if len(faults) > 20*maxFaultsShown {
			break
		}
		faults = appendFaults(faults, cause, p)
	}
	return faults
}

// describe uses the validator's own words only where they are known to quote no value.
func describe(fault jsonschema.ErrorKind, p *message.Printer) string {
	switch fault := fault.(type) {
	case *kind.Type, *kind.Enum, *kind.Const, *kind.Not, *kind.OneOf, *kind.RefCycle,
		*kind.Required, *kind.DependentRequired, *kind.Dependency, *kind.AdditionalProperties, *kind.PropertyNames,
		*kind.MinProperties, *kind.MaxProperties, *kind.MinLength, *kind.MaxLength,
		*kind.MinItems, *kind.MaxItems, *kind.AdditionalItems, *kind.UniqueItems, *kind.Contains:
		return fault.LocalizedString(p)
	case *kind.FalseSchema:
		return "nothing is allowed here"
	case *kind.Pattern:
		return fmt.Sprintf("does not match the pattern %q", fault.Want)
	case *kind.Format:
		return "is not a valid " + fault.Want
	}
	return fmt.Sprintf("breaks the %q rule", strings.Join(fault.KeywordPath(), "/"))
}
