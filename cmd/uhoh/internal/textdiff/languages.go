package textdiff

import (
	"path"
	"slices"
	"strings"

	"github.com/alecthomas/chroma/v2"
)

// language is as much of a syntax as colour needs. Chroma's own lexers can only
// be had from a package that parses them all at every start of the program.
type language struct {
	files                   string // extensions and whole names, in lower case
	comments, texts, labels string // patterns
	keywords                string
	anyCase                 bool
}

// A hunk can end inside a comment, so that also ends with the text. An apostrophe after a word starts no string.
const (
	blockComment = `/\*[\s\S]*?(?:\*/|\z)`
	cComment     = `//.*|` + blockComment
	hashComment  = `(?<!\S)#.*`
	doubleQuoted = `"(?:[^"\\\n]|\\.)*"`
	quoted       = doubleQuoted + `|(?<!\w{3})'(?:[^'\\\n]|\\.)*'`
	character    = `'(?:[^'\\\n]|\\.[^'\n]{0,8})'`
	backQuoted   = "`[^`]*`"
	tripleQuoted = `"""[\s\S]*?"""|'''[\s\S]*?'''`
	dollarName   = `\$\{?\w+\}?`
	decorator    = `@\w[\w.]*`

	commonWords = "break case continue default else false for if return switch true while "
	classWords  = commonWords + "abstract catch class const do enum extends final finally implements import interface new null private protected public static super this throw try void "
)

var languages = []language{
	{files: ".go", comments: cComment, texts: doubleQuoted + "|" + character + "|" + backQuoted,
		keywords: "break case chan const continue default defer else fallthrough false for func go goto if import interface iota map nil package range return select struct switch true type var"},
	{files: ".js .jsx .mjs .cjs .ts .tsx .mts .cts", comments: cComment, texts: quoted + "|" + backQuoted, labels: decorator,
		keywords: classWords + "as async await delete export from function in instanceof let of readonly type typeof undefined var yield"},
	{files: ".py .pyi", comments: `#.*`, texts: tripleQuoted + "|" + quoted, labels: decorator,
		keywords: "False None True and as assert async await break class continue def del elif else except finally for from global if import in is lambda nonlocal not or pass raise return try while with yield"},
	{files: ".rb .rake gemfile rakefile .ex .exs", comments: hashComment, texts: quoted, labels: `(?<![:\w])[:@]\w+`,
		keywords: "and begin case class def defmodule defp do else elsif end ensure false fn for if in module next nil not or raise require rescue return self then true unless until when while yield"},
	{files: ".rs", comments: cComment, texts: doubleQuoted + "|" + character, labels: `#!?\[\w+`,
		keywords: "Self as async await break const continue crate dyn else enum extern false fn for if impl in let loop match mod move mut pub ref return self static struct super trait true type unsafe use where while"},
	{files: ".c .h .cc .cpp .cxx .hh .hpp .m .mm", comments: cComment, texts: doubleQuoted + "|" + character, labels: `#[a-z]+`,
		keywords: commonWords + "NULL auto bool catch char class const constexpr delete do double enum extern float goto inline int long namespace new nullptr private protected public short signed sizeof static struct template this throw try typedef typename union unsigned using virtual void volatile"},
	{files: ".java .cs .dart .groovy .gradle", comments: cComment, texts: tripleQuoted + "|" + quoted, labels: decorator,
		keywords: classWords + "async await bool boolean byte char double float foreach instanceof int long namespace override package record struct throws using var"},
	{files: ".kt .kts .scala .swift", comments: cComment, texts: tripleQuoted + "|" + doubleQuoted + "|" + character, labels: decorator,
		keywords: classWords + "as def extension fun func guard in is let match nil object override package protocol self struct trait val var when"},
	{files: ".php", comments: cComment + "|" + hashComment, texts: quoted, labels: dollarName,
		keywords: classWords + "as echo elseif fn foreach function match namespace require trait use"},
	{files: ".sh .bash .zsh .bashrc .zshrc .envrc", comments: hashComment, texts: quoted, labels: dollarName,
		keywords: "case do done elif else esac exec exit export fi for function if in local return set source then until while"},
	{files: ".lua", comments: `--.*`, texts: quoted,
		keywords: "and break do else elseif end false for function if in local nil not or repeat return then true until while"},
	{files: ".sql", comments: `--.*|` + blockComment, texts: `'[^'\n]*'`, anyCase: true,
		keywords: "add all alter and as begin between by cascade case check column commit constraint create default delete distinct drop else end exists false foreign from function grant group having if in index inner insert into is join key left like limit not null on or order primary references returning rollback select set table then trigger true truncate union unique update values view when where with"},
	{files: ".prisma .proto", comments: cComment, texts: doubleQuoted, labels: decorator,
		keywords: "datasource enum generator import message model option package repeated returns rpc service syntax"},
	{files: ".json .jsonc .json5 .jsonl", comments: cComment, texts: doubleQuoted, labels: doubleQuoted + `(?=\s*:)`, keywords: "false null true"},
	{files: ".yaml .yml", comments: hashComment, texts: quoted, labels: `(?<![\w.-])[\w.-]+(?=:\s)`, keywords: "false null true"},
	{files: ".toml .ini .cfg .conf .properties .env .tf .hcl", comments: hashComment + `|^;.*`, texts: quoted,
		labels: `^\[.*\]|(?<!\S)[\w.-]+(?=[ \t]*=)`, keywords: "export false null true"},
	{files: ".css .scss .less", comments: blockComment, texts: quoted, labels: `(?<![\w-])[\w-]+(?=:\s)|` + decorator},
	{files: ".html .htm .xml .svg .vue .svelte", comments: `<!--[\s\S]*?(?:-->|\z)`, texts: doubleQuoted, labels: `</?[\w:.-]+`},
	{files: ".md .markdown", comments: `<!--[\s\S]*?(?:-->|\z)`, texts: "`[^`\\n]+`", labels: `^#+ .*`},
	{files: "dockerfile containerfile .dockerfile", comments: hashComment, texts: quoted, labels: dollarName,
		keywords: "ADD ARG AS CMD COPY ENTRYPOINT ENV EXPOSE FROM HEALTHCHECK LABEL RUN SHELL USER VOLUME WORKDIR"},
	{files: "makefile gnumakefile .mk", comments: hashComment, texts: quoted, labels: `^[\w.%/-]+(?=:)|\$\(\w+\)`,
		keywords: "define else endef endif export ifdef ifeq ifndef ifneq include"},
}

// lexerFor returns nil for a file of no known language.
func lexerFor(file string) chroma.Lexer {
	name := strings.ToLower(path.Base(file))
	// The stem finds .env.local and Dockerfile.dev.
	for _, key := range []string{name, path.Ext(name), strings.TrimSuffix(name, path.Ext(name))} {
		for _, l := range languages {
			if slices.Contains(strings.Fields(l.files), key) {
				return chroma.Coalesce(chroma.MustNewLexer(&chroma.Config{CaseInsensitive: l.anyCase}, l.rules))
			}
		}
	}
	return nil
}

func (l language) rules() chroma.Rules {
	rules := []chroma.Rule{{Pattern: `[ \t]+`, Type: chroma.Text}, {Pattern: l.comments, Type: chroma.Comment},
		{Pattern: l.labels, Type: chroma.NameLabel}, {Pattern: l.texts, Type: chroma.LiteralString}}
	if l.keywords != "" {
		rules = append(rules, chroma.Rule{Pattern: chroma.Words(``, `\b`, strings.Fields(l.keywords)...), Type: chroma.Keyword})
	}
	rules = append(rules, chroma.Rule{Pattern: `\d[\w.]*`, Type: chroma.LiteralNumber}, chroma.Rule{Pattern: `\w+|\\?[\s\S]`, Type: chroma.Text})
	return chroma.Rules{"root": slices.DeleteFunc(rules, func(r chroma.Rule) bool { return r.Pattern == "" })}
}
