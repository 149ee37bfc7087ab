"""Puts a template's values into a shell script, each as a variable, so that the shell never parses one.

How a variable must be quoted depends on where it stands, so the script is read as sh reads it. On EL9 sh is
bash, whose arithmetic would run a command that it found in a variable.
"""

import re
import shlex
from collections.abc import Iterator, Sequence

_HOLE = "\0"
"""Stands for one value in the script that is read."""

_MARKED = re.compile(r"\0([0-9a-f,]*)\0")
_INTEGER = re.compile(r"[+-]?([0-9]+|0[xX][0-9a-fA-F]+)")

# How a variable is written in each place.
_BARE = '"${%s}"'
_IN_DOUBLE_QUOTES = "${%s}"
_IN_SINGLE_QUOTES = "'\"${%s}\"'"
_IN_DOLLAR_QUOTES = "'\"${%s}\"$'"
_IN_ARITHMETIC = "arithmetic"
_IN_COMMENT = "comment"

# After each of these, the next word may be reserved too.
_RESERVED = {
    "!",
    "{",
    "}",
    "do",
    "done",
    "elif",
    "else",
    "esac",
    "fi",
    "if",
    "then",
    "time",
    "until",
    "while",
}
_NUMERIC_TESTS = {"-eq", "-ne", "-lt", "-le", "-gt", "-ge"}
_WORD_ENDS = " \t\n;&|<>()"


def mark(words: Sequence[object]) -> str:
    """What a template prints for a value: its words' bytes in hexadecimal, between two NULs."""
    return "\0" + "".join(f"{str(word).encode().hex()}," for word in words) + "\0"


def as_variables(marked: str) -> str:
    """The script with a variable for each marked word. Raises ValueError where none can stand."""
    first, *parts = _MARKED.split(marked)
    values, texts = parts[::2], parts[1::2]
    if any(_HOLE in text for text in (first, *texts)):
        raise ValueError("holds a NUL character")
    reader = _Reader(_HOLE.join([first, *texts]), [])
    reader.commands()
    assignments: list[str] = []
    body = [first]
    for value, form, text in zip(values, reader.forms, texts, strict=True):
        words = [bytes.fromhex(word).decode() for word in value.split(",")[:-1]]
        if form == _IN_ARITHMETIC:
            body.append(_number(words))
        elif form != _IN_COMMENT:
            names = [f"gp_value{index}" for index, _ in enumerate(words, len(assignments))]
            assignments += (f"{name}={shlex.quote(word)}\n" for name, word in zip(names, words, strict=True))
            body.append(" ".join(form % name for name in names))
        body.append(text)
    return "".join(assignments + body)


def _number(words: list[str]) -> str:
    if len(words) != 1 or not _INTEGER.fullmatch(words[0]):
        raise ValueError("a value in the shell's arithmetic must be a whole number")
    # The blank keeps `x-` and `-1` from becoming `x--1`.
    return f" {words[0]}" if words[0][0] in "+-" else words[0]


class _Reader:
    """Notes in `forms` how to fill each hole of a script. Each method reads one construct to its end."""

    def __init__(self, script: str, forms: list[str]) -> None:
        self.forms = forms
        self._script = script
        self._at = 0
        self._here_documents: list[tuple[str, bool, bool]] = []

    def commands(self, nested: bool = False) -> None:
        """With `nested`, up to the parenthesis that closes them. One that ends a case's pattern does not."""
        cases, begins = 0, True
        while self._at < len(self._script):
            if self._take(r"[ \t]+|\\\n"):
                continue
            if comment := self._take(r"#[^\n]*"):
                self.forms += [_IN_COMMENT] * comment.count(_HOLE)
            elif self._take(r"\n"):
                self._here_document_bodies()
                begins = True
            elif self._take(r"[;&|]"):
                begins = True
            elif self._take(r"\)"):
                if nested and not cases:
                    return
                begins = True
            elif self._take(r"\("):
                self._parenthesis()
                begins = True
            elif operator := self._take(r"<<<|<<-?|[<>][&|]?"):
                if operator in ("<<", "<<-"):
                    self._here_document(strips_tabs=operator == "<<-")
                begins = False
            elif begins and self._take(r"\[\[(?=\s)"):
                self._conditional()
                begins = False
            else:
                is_pattern = re.compile(r"case\s*[)|]").match(self._script, self._at)
                word = self._word()
                if begins and word == "case" and not is_pattern:
                    cases += 1
                elif begins and word == "esac" and cases:
                    cases -= 1
                begins = begins and word in _RESERVED

    def _take(self, pattern: str) -> str:
        found = re.compile(pattern, re.S).match(self._script, self._at)
        self._at = found.end() if found else self._at
        return found[0] if found else ""

    def _until(self, ends: str) -> Iterator[None]:
        while self._at < len(self._script) and self._script[self._at] not in ends:
            yield

    def _word(self) -> str:
        start = self._at
        if self._take(r"\w+\[(?=[^\]\n]*\]\+?=)"):
            self._arithmetic("]")
        for _ in self._until(_WORD_ENDS):
            self._piece(_BARE)
        return self._script[start : self._at]

    def _piece(self, form: str, *, quoted: bool = False, double_quotes: bool = True) -> None:
        """One character, quotation or expansion. Where it is `quoted`, an apostrophe is a mere character."""
        if self._take(r"[\\$]\0"):
            raise ValueError("a value cannot follow a lone $ or backslash; put a backslash before that")
        if self._take(r"\0"):
            self.forms.append(form)
        elif not quoted and (text := self._take(r"'[^']*'?")):
            self.forms += [_IN_SINGLE_QUOTES] * text.count(_HOLE)
        elif not quoted and (text := self._take(r"\$'(\\[^\0]|[^'])*'?")):
            self.forms += [_IN_DOLLAR_QUOTES] * text.count(_HOLE)
        elif double_quotes and self._take('"'):
            for _ in self._until('"'):
                self._piece(_IN_DOUBLE_QUOTES, quoted=True)
            self._take('"')
        elif self._take(r"\$\("):
            self._parenthesis()
        elif self._take(r"\$\["):
            self._arithmetic("]")
        elif self._take(r"\$\{"):
            self._parameter(quoted)
        elif text := self._take(r"`(\\.|[^`])*`?"):
            escaped = r'\\([\\`$"])' if quoted and double_quotes else r"\\([\\`$])"
            _Reader(re.sub(escaped, r"\1", text[1:].removesuffix("`")), self.forms).commands()
        else:
            self._take(r"\w+|\$\$|\\.|.")

    def _parenthesis(self) -> None:
        """After `(` or `$(`. As in bash, a second one opens arithmetic only if the two close together."""
        if self._script.startswith("(", self._at) and self._closes_twice():
            self._take(r"\(")
            self._arithmetic(")")
            self._take(r"\)")
        else:
            self.commands(nested=True)

    def _closes_twice(self) -> bool:
        depth = 0
        for each in re.compile(r"[()]").finditer(self._script, self._at):
            depth += 1 if each[0] == "(" else -1
            if depth == 0:
                return self._script.startswith(")", each.end())
        return False

    def _arithmetic(self, end: str) -> None:
        for _ in self._until(end):
            if opening := self._take(r"[(\[]"):
                self._arithmetic(")" if opening == "(" else "]")
            else:
                self._piece(_IN_ARITHMETIC, quoted=True, double_quotes=False)
        self._take(".")

    def _parameter(self, quoted: bool) -> None:
        """After `${`."""
        self._take(r"[#!]?(\w+|[@*#?$!-])")
        if self._take(r"\["):
            self._arithmetic("]")
        if self._take(r"\0"):
            raise ValueError("a value cannot be the name of a shell variable")
        if self._take(r":(?![-=?+])"):
            self._arithmetic("}")
            return
        # Quotes in a pattern count, even where the whole expansion is quoted.
        is_pattern = bool(self._take(r"[#%/^,]"))
        for _ in self._until("}"):
            self._piece(_BARE, quoted=quoted and not is_pattern)
        self._take("}")

    def _conditional(self) -> None:
        """After bash's `[[`, where both sides of `-eq` and its kin are arithmetic."""
        previous, start = "", len(self.forms)
        while self._at < len(self._script) and previous != "]]":
            if self._take(rf"([{_WORD_ENDS}]|\\\n)+"):
                continue
            before, start = start, len(self.forms)
            word = self._word()
            if _NUMERIC_TESTS & {word, previous}:
                self.forms[before:] = [_IN_ARITHMETIC] * (len(self.forms) - before)
            previous = word

    def _here_document(self, strips_tabs: bool) -> None:
        self._take(r"[ \t]+")
        word = self._word()
        if _HOLE in word:
            raise ValueError("a value cannot be the word that ends a here-document")
        end = re.sub(r"""['"\\]""", "", word)
        self._here_documents.append((end, end != word, strips_tabs))

    def _here_document_bodies(self) -> None:
        while self._here_documents:
            end, is_literal, strips_tabs = self._here_documents.pop(0)
            indent = r"\t*" if strips_tabs else ""
            body = self._take(rf"([^\n]*\n)*?{indent}{re.escape(end)}(\n|\Z)|.*")
            if is_literal and _HOLE in body:
                raise ValueError(
                    f"a value cannot stand in a quoted here-document; write <<{end}, or use a file task"
                )
            if not is_literal:
                _Reader(body, self.forms).text()

    def text(self) -> None:
        """The body of a here-document."""
        while self._at < len(self._script):
            self._piece(_IN_DOUBLE_QUOTES, quoted=True, double_quotes=False)
