"""Holds this tree to the last release: its documented programs build and pass, and its stored files open.

    python3 tests/check_release.py

They are taken from git, so nothing of the release is kept in the tree.
"""

import json
import subprocess
import tempfile
from pathlib import Path

RELEASE = "8b3e2d1"
ROOT = Path(__file__).resolve().parent.parent
# What the release's examples and manual use.
CRATES = {"teem", "bytemuck", "glam", "image", "pollster"}


def run(command: list[str | Path], folder: Path) -> bytes:
    return subprocess.run(
        command, cwd=folder, check=True, stdout=subprocess.PIPE
    ).stdout


def unpack(folder: Path) -> None:
    if run(["git", "rev-parse", "--is-shallow-repository"], ROOT).strip() == b"true":
        run(["git", "fetch", "--unshallow"], ROOT)
    archive = run(["git", "archive", RELEASE], ROOT)
    subprocess.run(["tar", "-x"], cwd=folder, input=archive, check=True)


def build() -> tuple[list[str], Path]:
    """Gives the compiler's options for using the library, and the command."""
    command = "cargo test --locked --workspace --no-run --message-format json"
    messages = map(json.loads, run([*command.split()], ROOT).splitlines())
    manifest = json.loads(run(["cargo", "metadata", "--format-version", "1"], ROOT))
    graph = manifest["resolve"]
    own = next(node for node in graph["nodes"] if node["id"] == graph["root"])
    packages = {*own["dependencies"], own["id"]}
    options = ["--edition", "2024"]
    program = Path()
    for message in messages:
        if message["reason"] == "build-script-executed":
            options += [f"-L{path}" for path in message["linked_paths"]]
        elif (
            message["reason"] == "compiler-artifact" and not message["profile"]["test"]
        ):
            name = message["target"]["name"]
            file = Path(message["filenames"][0])
            if name not in CRATES or message["package_id"] not in packages:
                continue
            if message["executable"]:
                program = file
            else:
                options += [f"--extern={name}={file}", f"-Ldependency={file.parent}"]
    return options, program


def check_programs(release: Path, options: list[str]) -> None:
    for example in sorted(release.glob("examples/*.rs")):
        print(example.name, flush=True)
        run(["rustc", *options, "--emit=metadata", example], release)
    pages = [release / "README.md", *sorted(release.glob("docs/*.md"))]
    manual = "".join(f'#[doc = include_str!("{page}")]\n' for page in pages)
    (release / "manual.rs").write_text(f"{manual}pub struct Manual;\n")
    subprocess.run(
        ["rustdoc", "--test", *options, "manual.rs"], cwd=release, check=True
    )


def check_stored_files(release: Path, program: Path) -> None:
    stored = {
        "scenarios/*.toml": "run --ticks 3",
        "tests/fixtures/*.toml": "run --ticks 3",
        "tests/fixtures/*.snapshot": "run --ticks 3 --resume",
        "tests/fixtures/*.baseline.json": "bench --rounds 1 --patience 0 --tolerance 1e6 --baseline",
    }
    for pattern, arguments in stored.items():
        files = sorted(release.glob(pattern))
        if not files:
            raise SystemExit(f"the release has no {pattern}")
        for file in files:
            print(file.name, flush=True)
            run([program, *arguments.split(), file], file.parent)


def main() -> None:
    options, program = build()
    with tempfile.TemporaryDirectory() as folder:
        unpack(Path(folder))
        check_programs(Path(folder), options)
        check_stored_files(Path(folder), program)


if __name__ == "__main__":
    main()
