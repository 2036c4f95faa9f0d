"""Runs the steps of `action.yml` as GitHub's runner does, and reads their output as it does.

`run` steps go to bash. The two actions that it uses have local equivalents, and any other is an error.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import yaml

from tests.github.server import TOKEN


class Command(NamedTuple):
    name: str
    properties: dict[str, str]
    message: str


def commands(log: str) -> list[Command]:
    """The workflow commands that the runner would obey, in either of its syntaxes."""
    found, stopped_until = [], None
    for line in re.split(r"\r\n|\r|\n", log):
        match = re.match(r"\s*::([^ :]+) ?(.*?)::(.*)", line) or re.search(
            r"##\[([^ \]]+) ?(.*?)\](.*)", line
        )
        if match is None:
            continue
        name, properties, message = match.groups()
        if stopped_until:
            stopped_until = None if name == stopped_until else stopped_until
        elif name == "stop-commands":
            stopped_until = message
        else:
            pairs = (pair.split("=", 1) for pair in properties.split(",") if pair)
            found.append(Command(name, {key: unquote(value) for key, value in pairs}, unquote(message)))
    return found


def self_hosted(python: str, path: Path, libraries: Path | None = None) -> str:
    """A Python that, like setup-python's on a self-hosted runner, starts only with its library path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    wanted = shlex.quote(str(libraries or path.parent.parent / "lib"))
    path.write_text(
        f'#!/bin/sh\n[ "${{LD_LIBRARY_PATH%%:*}}" = {wanted} ] || {{ echo "no libpython"; exit 127; }}\n'
        f'exec {shlex.quote(python)} "$@"\n'
    )
    path.chmod(0o755)
    return str(path)


@dataclass
class Result:
    exit_code: int = 0
    log: str = ""
    summary: str = ""
    outputs: dict[str, str] = field(default_factory=dict)
    #: What the steps added to the job's PATH and environment.
    exported: str = ""

    def commands(self, *names: str) -> list[Command]:
        return [command for command in commands(self.log) if command.name in names]


@dataclass
class Runner:
    """One job, on a machine with its own temporary folder."""

    action: Path
    workspace: Path
    temp: Path
    #: Stands for the cache service: a folder for each key.
    caches: Path
    environment: dict[str, str]

    def run(self, inputs: dict[str, str], done: dict[str, dict[str, str]] | None = None) -> Result:
        """`done` holds the outputs of steps that need not run again, by their ids."""
        action = yaml.safe_load((self.action / "action.yml").read_text())
        assert inputs.keys() <= action["inputs"].keys()
        self._context = {"github.token": TOKEN, "runner.temp": str(self.temp), "runner.os": "Linux"}
        for name, declared in action["inputs"].items():
            self._context[f"inputs.{name}"] = inputs.get(name, self._expand(declared["default"]))
        self.steps, result = dict(done or {}), Result()
        for step in action["runs"]["steps"]:
            if step.get("id") not in self.steps and self._holds(step.get("if"), result):
                self.steps[step.get("id", "")] = (
                    self._use(step) if "uses" in step else self._bash(step, result)
                )
                self.steps.pop("", None)
        result.outputs = {name: self._expand(output["value"]) for name, output in action["outputs"].items()}
        return result

    def _value(self, name: str) -> str:
        if output := re.fullmatch(r"steps\.([\w-]+)\.outputs\.([\w-]+)", name):
            return self.steps.get(output[1], {}).get(output[2], "")
        return self._context[name]

    def _expand(self, text: object) -> str:
        return re.sub(r"\$\{\{ (.*?) \}\}", lambda match: self._value(match[1]), str(text))

    def _holds(self, condition: str | None, result: Result) -> bool:
        terms = (condition or "").removeprefix("${{ ").removesuffix(" }}").split(" && ")
        if result.exit_code and "!cancelled()" not in terms:
            return False
        comparisons = (term.split(" ") for term in terms if term not in ("", "!cancelled()"))
        return all(
            (self._value(name).lower() == value.strip("'")) == {"==": True, "!=": False}[operator]
            for name, operator, value in comparisons
        )

    def _use(self, step: dict[str, Any]) -> dict[str, str]:
        given = {name: self._expand(value) for name, value in step["with"].items()}
        match step["uses"].partition("@")[0]:
            case "actions/setup-python":
                assert given["update-environment"] == "False"
                return {"python-path": self_hosted(sys.executable, self.temp / "tool/bin/python")}
            case "actions/cache/restore":
                if saved := list(self.caches.glob(given["restore-keys"] + "*")):
                    newest = max(saved, key=lambda folder: folder.stat().st_ctime_ns)
                    shutil.copytree(newest, given["path"], dirs_exist_ok=True)
            case "actions/cache/save":
                # An entry never changes, so this fails, as it should, on a key that is taken.
                shutil.copytree(given["path"], self.caches / given["key"])
            case other:
                raise AssertionError(f"no local equivalent of {other}")
        return {}

    def _bash(self, step: dict[str, Any], result: Result) -> dict[str, str]:
        assert step["shell"] == "bash"
        files = {name: self.temp / name for name in ("OUTPUT", "STEP_SUMMARY", "ENV", "PATH")}
        for file in files.values():
            file.write_text("")
        environment = {
            **os.environ,
            **self.environment,
            **{f"GITHUB_{name}": str(file) for name, file in files.items()},
            "GITHUB_ACTIONS": "true",
            "GITHUB_ACTION_PATH": str(self.action),
            "GITHUB_WORKSPACE": str(self.workspace),
            "RUNNER_OS": "Linux",
            "RUNNER_TEMP": str(self.temp),
            **{name: self._expand(value) for name, value in step.get("env", {}).items()},
        }
        finished = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", self._expand(step["run"])],
            cwd=self.workspace / self._expand(step.get("working-directory", ".")),
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        )
        result.exit_code = result.exit_code or finished.returncode
        result.log += finished.stdout.decode()
        result.summary += files["STEP_SUMMARY"].read_text("utf-8")
        result.exported += files["ENV"].read_text() + files["PATH"].read_text()
        records = r"^([\w-]+)(?:=([^\n]*)|<<(\S+)\n(.*?)\n\3)$"
        found = re.findall(records, files["OUTPUT"].read_text("utf-8"), re.MULTILINE | re.DOTALL)
        return {name: line or lines for name, line, _, lines in found}
