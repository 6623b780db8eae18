"""Holds the renderer, the scripts, the studies, the scenarios and the viewer to the API that users have.

    python3 tests/check_public.py

They may name only what `teem` exports, and call nothing that its documentation hides.
"""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
USERS = (
    "render/",
    "script/",
    "src/scenario/",
    "src/studies/",
    "src/validation/",
    "src/viewer/",
)
# What they stand on.
ENGINE = ("core/", "formats/")


def names_taken(source: str) -> set[str]:
    """The first name after each `teem_…::`, or each first name in the braces after it."""
    names = set()
    for braced, single in re.findall(r"\bteem_\w+::(?:\{([^;]*)\};|(\w+))", source):
        outer = re.sub(r"::\{[^}]*\}", "", braced)
        names |= {path.strip().split("::")[0] for path in (outer or single).split(",")}
    return names - {""}


def unexported(files: list[str]) -> list[str]:
    library = (ROOT / "src/lib.rs").read_text()
    # Of a module, it may export only some.
    exported = names_taken(re.sub(r"teem_\w+::\w+::", "", library))
    return [
        f"{file}: {name} is not exported"
        for file in files
        if file.startswith(USERS) and file.endswith(".rs")
        for name in sorted(names_taken((ROOT / file).read_text()) - exported)
    ]


def hidden(files: list[str]) -> list[str]:
    """Compiles a copy in which all that is hidden is deprecated, so that the compiler finds its uses."""
    copy = ROOT / "target/public"
    shutil.rmtree(copy, ignore_errors=True)
    for file in files:
        content = (ROOT / file).read_bytes()
        if file.startswith(ENGINE):
            content = content.replace(b"#[doc(hidden)]", b"#[deprecated]")
        (copy / file).parent.mkdir(parents=True, exist_ok=True)
        (copy / file).write_bytes(content)
    command = [
        "cargo",
        "check",
        "--locked",
        "--lib",
        "--message-format=json",
        "--target-dir=..",
    ]
    # Under a wrapper, cargo keeps the copy's crates apart from the real ones, and shares the rest.
    environment = {**os.environ, "RUSTC_WORKSPACE_WRAPPER": "env"}
    output = subprocess.check_output(command, cwd=copy, env=environment)
    messages = [json.loads(line).get("message") for line in output.splitlines()]
    uses = [
        (span["file_name"], span["line_start"], message["message"])
        for message in messages
        if message and (message["code"] or {}).get("code") == "deprecated"
        for span in message["spans"]
    ]
    if not uses:
        raise SystemExit("the engine's own uses of what is hidden were not found")
    return [
        f"{file}:{line}: {text}" for file, line, text in uses if file.startswith(USERS)
    ]


def main() -> None:
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    listed = subprocess.run(
        command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True
    ).stdout
    files = [file for file in listed.splitlines() if (ROOT / file).is_file()]
    faults = unexported(files) + hidden(files)
    if faults:
        raise SystemExit("\n".join(faults))


if __name__ == "__main__":
    main()
