package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (*completionCmd) Help() string {
	return `Add one line to the shell's start-up file:

	source <(hookline completion bash)
	source <(hookline completion zsh)
	hookline completion fish | source`
}

// Each script passes the words so far to completeCmd, and falls back on file names.
var completionScripts = map[string]string{
	"bash": `_hookline() { COMPREPLY=($(hookline complete -- "${COMP_WORDS[@]:1:COMP_CWORD}")); }
complete -o default -F _hookline hookline
`,
	"zsh": `_hookline() {
  local -a found=(${(f)"$(hookline complete -- "${(@)words[2,CURRENT]}")"})
  if (( $#found )); then compadd -a found; else _files; fi
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
compdef _hookline hookline
`,
	"fish": `function __hookline
  set -l word (commandline -ct)
  hookline complete -- (commandline -opc)[2..] "$word" | string match -r '.+'; or __fish_complete_path "$word"
end
complete -c hookline -f -a '(__hookline)'
`,
}

func (c *completionCmd) Run(p *Process) error {
	_, err := fmt.Fprint(p.Stdout, completionScripts[c.Shell])
	return err
}

// completeCmd prints what the last of some words could become.
type completeCmd struct {
	Words []string `arg:"" optional:"" sep:"none"`
}

func (c *completeCmd) Run(p *Process, parsed *kong.Context) error {
	node, last := parsed.Model.Node, ""
	for i, word := range c.Words {
		if i == len(c.Words)-1 {
			last = word
		} else if at := slices.IndexFunc(node.Children, func(n *kong.Node) bool { return n.Name == word }); at >= 0 {
			node = node.Children[at]
		}
	}
	var choices []string
	for _, child := range node.Children {
		if !child.Hidden {
			choices = append(choices, child.Name)
		}
	}
	for _, argument := range node.Positional {
		if argument.Enum != "" {
			choices = append(choices, argument.EnumSlice()...)
		}
	}
	if strings.HasPrefix(last, "-") {
		for _, flag := range slices.Concat(node.AllFlags(true)...) {
			choices = append(choices, "--"+flag.Name)
		}
	}
	for _, choice := range choices {
		if strings.HasPrefix(choice, last) {
			fmt.Fprintln(p.Stdout, choice)
		}
	}
	return nil
}
