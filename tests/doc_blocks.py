"""The fenced blocks of README.md and docs/*.md."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


@dataclass
class Block:
    language: str
    label: str  # the word after the language
    text: str

    @property
    def is_shell(self):
        commands = r"(\$ |spile |export |git |cd |\./dev |[A-Z_]+=\S+ )"
        return self.language in ("sh", "bash", "console") or (
            not self.language and re.match(commands, self.text)
        )

    @property
    def script(self):
        """The script; for a transcript, only the commands."""
        typed = re.findall(r"""^\$ ((?:\\\n|"[^"]*"|.)*)""", self.text, re.MULTILINE)
        return "\n".join(typed) if typed else self.text


def parse_blocks(page):
    fenced = re.findall(r"^ *```(\w*) *(\S*)\n(.*?)^ *```$", page.read_text(), re.MULTILINE | re.DOTALL)
    return [Block(language, label, textwrap.dedent(text)) for language, label, text in fenced]
