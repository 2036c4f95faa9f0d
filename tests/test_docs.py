"""The manual says what the program does."""

import re
import shlex
import shutil
from dataclasses import fields

import pytest

import idlint
from idlint.cli import commands
from idlint.config import file, settings
from idlint.model.comparison import STRATEGIES
from idlint.model.generators import GENERATORS
from idlint.read.text import read_text
from scripts.generate_docs import DOCS, pages
from tests.distribution import ROOT

PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
COMMANDS = commands.idlint.commands
# What differs from run to run, or with SQLite's version.
VARYING = r"(?m)^  (bulk insert|one-row commit|lookup|parent delete)  .*|[\d.]+ m?s\b|SQLite 3\.\d+\.\d"


def page(name):
    return (DOCS / name).read_text(encoding="utf-8")


def blocks(language):
    texts = (path.read_text(encoding="utf-8") for path in PAGES)
    return [block for text in texts for block in re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)]


def test_generated_pages_are_up_to_date():
    stale = [path.name for path, text in pages().items() if path.read_text(encoding="utf-8") != text]
    assert stale == [], "run scripts/generate_docs.py"


@pytest.mark.parametrize("block", blocks("console"), ids=lambda block: block.partition("\n")[0])
def test_a_session_that_is_shown_is_what_the_command_prints(folder, block):
    shutil.copytree(ROOT / "examples", folder.root / "examples")
    line, _, shown = block.partition("\n")
    done = folder.run(*shlex.split(line.removeprefix("$ idlint")))
    # The widths of a table's columns follow its times.
    shown, printed = (re.sub(" +", " ", re.sub(VARYING, "", t)) for t in (shown, done.stdout + done.stderr))
    excerpts = shown.split("...\n")
    assert [excerpt for excerpt in excerpts if excerpt not in printed] == [], printed


def test_every_command_line_in_the_manual_parses():
    text = "".join(blocks("(?:sh|yaml)"))
    lines = re.findall(r"(?m)(?:^|[|-] )idlint ([^>#|\n]+)", text)
    assert len(lines) > 10
    for name, *arguments in map(shlex.split, lines):
        COMMANDS[name].make_context(name, arguments)


def test_the_settings_that_are_shown_are_valid(tmp_path):
    [example, *_] = examples = blocks("toml")
    assert "[tables." in example
    for text in examples:
        (tmp_path / "idlint.toml").write_text(text, "utf-8")
        assert file.load(tmp_path, read_text).path


def test_the_python_example_runs(folder, monkeypatch, capsys):
    shutil.copytree(ROOT / "examples", folder.root / "examples")
    monkeypatch.chdir(folder.root)
    [example] = [block for block in blocks("python") if block.startswith("import idlint")]
    exec(example, {})
    assert "confirmed" in capsys.readouterr().out


def test_every_name_that_a_user_can_give_is_documented():
    flags = {flag for c in COMMANDS.values() for p in c.params for flag in p.opts if flag.startswith("--")}
    sections = (settings.Settings, settings.TableSettings, settings.ColumnSettings)
    wanted = {
        "commands.md": {*flags, *(f"idlint {name}" for name in COMMANDS), *idlint.__all__},
        "settings.md": {*GENERATORS, *(settings.spelt(f.name) for s in sections for f in fields(s))}
        - {settings.PLACE},
        "choosing-a-key.md": set(STRATEGIES),
    }
    missing = [
        (name, word)
        for name, words in wanted.items()
        for word in words
        if not re.search(rf"[`\[.]{re.escape(word)}(?![\w-])", page(name))
    ]
    assert missing == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_every_link_leads_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text(encoding="utf-8")):
        file = path.parent / target if target else path
        assert file.exists(), target
        headings = re.findall(r"(?m)^#+ (.*)", file.read_text(encoding="utf-8")) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
