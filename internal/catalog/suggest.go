package catalog

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// suggest names the valid name that a wrong one is a slip for, or else lists the valid ones.
func suggest(wrong string, valid []string) string {
	const maxSlips, maxListed = 3, 10

	nearest, least := "", min(maxSlips, len(wrong)/3)+1
	for _, name := range valid {
		if len(wrong) > len(name)+maxSlips {
			continue // also keeps a huge name from costing anything
		}
		if slips := levenshtein.ComputeDistance(strings.ToLower(wrong), strings.ToLower(name)); slips < least {
			nearest, least = name, slips
		}
	}
	switch {
	case nearest != "":
		return fmt.Sprintf("did you mean %q?", nearest)
	case len(valid) > maxListed:
		return fmt.Sprintf("the choices are %s and %d more", strings.Join(valid[:maxListed], ", "), len(valid)-maxListed)
	}
	return "the choices are " + strings.Join(valid, ", ")
}
