"""The BenchExec tool-info module for absint."""

import json
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from benchexec import result  # type: ignore[import-untyped]
from benchexec.tools.template import (  # type: ignore[import-untyped]
    BaseTool2,
    UnsupportedFeatureException,
)

SV_COMP = "--conventions=sv-comp"

# The property files of SV-COMP that absint has a command for, without their spaces.
SV_COMP_PROPERTIES = {
    "CHECK(init(main()),LTL(G!call(reach_error())))": "safety",
    "CHECK(init(main()),LTL(G!call(__VERIFIER_error())))": "safety",
    "CHECK(init(main()),LTL(Fend))": "terminate",
}
SV_COMP_VIOLATIONS = {
    "safety": result.RESULT_FALSE_REACH,
    "terminate": result.RESULT_FALSE_TERMINATION,
}

VERDICTS = {0: "holds", 1: "fails", 2: "unknown"}
# Each limit as the JSON names it, as the text does, and as BenchExec does.
LIMITS = [
    ("timeout", "the time limit was reached", result.RESULT_TIMEOUT),
    ("memory", "the memory limit was reached", "OUT OF MEMORY"),
]


class Tool(BaseTool2):  # type: ignore[misc]
    """A property file is one of SV-COMP's, or a command of absint with what follows the program."""

    def name(self) -> str:
        return "absint"

    def executable(self, tool_locator: BaseTool2.ToolLocator) -> str:
        return str(tool_locator.find_executable("absint"))

    def version(self, executable: str) -> str:
        return str(self._version_from_tool(executable, line_prefix="absint"))

    def cmdline(
        self,
        executable: str,
        options: list[str],
        task: BaseTool2.Task,
        rlimits: BaseTool2.ResourceLimits,
    ) -> list[str]:
        command, *words = question(task.property_file)
        # absint takes each of these once. The benchmark's own option overrides the property's.
        for name in ["--timeout", "--conventions"]:
            if value(name, options) is not None:
                words = without(name, words)
        words += options
        if value("--timeout", words) is None:
            # BenchExec keeps the limits, so absint's own minute must not end a longer run.
            words.append("--timeout=1000000")
        data_model = task.options.get("data_model") if isinstance(task.options, dict) else None
        if data_model:
            if data_model not in ["ILP32", "LP64"]:
                raise UnsupportedFeatureException(f"absint has no data model {data_model}")
            words = [*without("--data-model", words), f"--data-model={data_model}"]
        return [executable, command, task.single_input_file, *words]

    def determine_result(self, run: BaseTool2.Run) -> str:
        verdict = VERDICTS.get(run.exit_code.value)
        answer = printed_answer(run.output)
        if verdict is None or answer.get("verdict") != verdict:
            return str(result.RESULT_ERROR)
        if verdict == "holds":
            return str(result.RESULT_TRUE_PROP)
        if verdict == "fails":
            violations = SV_COMP_VIOLATIONS if SV_COMP in run.cmdline else {}
            return str(violations.get(run.cmdline[1], result.RESULT_FALSE_PROP))
        statuses = {reason: status for reason, _, status in LIMITS}
        return str(statuses.get(answer.get("reason", ""), result.RESULT_UNKNOWN))


def question(property_file: str | None) -> list[str]:
    """The command that a property file stands for, and the arguments that follow the program."""
    text = Path(property_file).read_text("utf-8-sig").strip() if property_file else ""
    if not text:
        raise UnsupportedFeatureException("absint needs a property file with a command in it")
    if not re.match(r"(CHECK|COVER)\s*\(", text):
        return shlex.split(text)
    command = SV_COMP_PROPERTIES.get("".join(text.split()))
    if command is None:
        raise UnsupportedFeatureException(f"absint has no command for the property {text}")
    return [command, SV_COMP]


def value(name: str, words: Sequence[str]) -> str | None:
    """The value of an option, given as `name value` or `name=value`."""
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word == name:
            return following
        if word.startswith(f"{name}="):
            return word.removeprefix(f"{name}=")
    return None


def without(name: str, words: Sequence[str]) -> list[str]:
    """The words, less an option and its value."""
    pairs = zip(["", *words], words, strict=False)
    return [word for before, word in pairs if name not in [before, word.split("=")[0]]]


def printed_answer(output: Sequence[str]) -> dict[str, str]:
    """The verdict and any reason, from the JSON or the text among the lines of both streams."""
    for number, line in enumerate(output):
        if line.startswith('{"verdict"'):
            try:
                return dict(json.loads(line))
            except json.JSONDecodeError:
                return {}
        verdict = line.partition(":")[0]
        if verdict in VERDICTS.values():
            rest = "\n".join(output[number:]).partition("\n\n")[0]
            reason = next((reason for reason, phrase, _ in LIMITS if phrase in rest), "")
            return {"verdict": verdict, "reason": reason}
    return {}
