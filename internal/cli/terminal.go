package cli

import (
	"io"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize/english"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// harmless writes out the characters that could steer a terminal or reorder a line, apart from those to keep.
func harmless(text, keep string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) && !strings.ContainsRune(keep, r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func isTerminal[Stream any](stream Stream) bool {
	file, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// A style is the parameter of an ANSI escape sequence.
type style string

const (
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
)

// paint styles text for standard output, if that is a terminal that wants it.
func (p *Process) paint(s style, text string) string {
	if !isTerminal(p.Stdout) || p.Getenv("NO_COLOR") != "" || p.Getenv("TERM") == "dumb" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// progress returns a bar that shows only on a terminal. A total of -1 is unknown, and gives a spinner.
func (p *Process) progress(total int64) *progressbar.ProgressBar {
	screen := io.Discard
	if isTerminal(p.Stderr) {
		screen = p.Stderr
	}
	return progressbar.NewOptions64(total, progressbar.OptionSetWriter(screen), progressbar.OptionClearOnFinish(),
		progressbar.OptionThrottle(50*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0))
}

// count writes "1 event" and "2 events".
func count(n int, noun string) string { return english.Plural(n, noun, "") }
