"""Holds the public API of `teem` to api/teem.txt.

    python3 api/check.py          fails if the API and the listing differ
    python3 api/check.py --add    adds new entries to the listing; it never drops one

cargo-public-api and cargo-semver-checks do not follow re-exports into other crates, and
most of `teem` is re-exported.
"""

import os
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

from rustdoc import Address, Crate, Node, only

ROOT = Path(__file__).resolve().parent.parent
LISTING = ROOT / "api" / "teem.txt"
BARE_CRATES = ["teem", "teem-world", "teem-animation", "teem-navigation", "teem-table", "teem-formats", "teem-simd"]
CRATES = [*BARE_CRATES, "teem-render", "teem-script"]
STANDARD = {"core", "alloc", "std"}
# Other crates that the API may name, and the part of it that may name them.
FOREIGN = {
    "bytemuck": "",
    "serde_core": "",
    "wgpu": "wgpu30::",
    "wgpu_types": "wgpu30::",
}
# Traits that the compiler derives for its own use.
UNSTABLE = {"Freeze", "StructuralPartialEq", "UnsafeUnpin", "TrivialClone"}
# Auto traits that follow from private fields, and that are not promised.
UNPROMISED = {"Unpin", "UnwindSafe", "RefUnwindSafe"}


def document(crates: list[str], *options: str) -> Path:
    """Runs rustdoc, and gives the folder of its JSON."""
    target = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
    target.mkdir(exist_ok=True)
    # JSON output is unstable. Unlocking it for cargo too would rebuild the dependencies.
    wrapper = target / "rustdoc-json"
    wrapper.write_text(
        "#!/bin/sh\n"
        'RUSTC_BOOTSTRAP=1 exec rustdoc -Zunstable-options --output-format json "$@"\n'
    )
    wrapper.chmod(0o755)
    packages = [f"--package={name}" for name in crates]
    command = ["cargo", "doc", "--quiet", "--locked", "--no-deps", *packages, *options]
    environment = os.environ | {"RUSTDOC": str(wrapper)}
    subprocess.run(command, cwd=ROOT, env=environment, check=True)
    return target / "doc"


def can_grow(item: Node) -> bool:
    return "non_exhaustive" in item["attrs"]


def features() -> set[str]:
    manifest = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))
    table = manifest["features"]
    pairs = [(name, other) for name in table for other in table[name] if other in table]
    return {f"feature {name}" for name in table} | {
        f"feature {name}: turns on {other}" for name, other in pairs
    }


class Api:
    """All that a user of `teem` can name, and what is wrong with it."""

    def __init__(self, folder: Path) -> None:
        names = [name.replace("-", "_") for name in CRATES]
        self.crates = {n: Crate(folder / f"{n}.json", self.name_of) for n in names}
        self.names: dict[Address, str] = {}
        self.modules: list[str] = []
        self.faults: set[str] = set()
        self.current = ""
        teem = self.crates["teem"]
        self.collect(teem, teem.item(teem.json["root"]), "")

    def collect(self, crate: Crate, module: Node, prefix: str) -> None:
        for item in crate.items(module["inner"]["module"]["items"]):
            tag, inner = only(item["inner"])
            name = prefix + (inner["name"] if tag == "use" else item["name"])
            address = crate.address(inner["id"] if tag == "use" else item["id"])
            home = self.crates.get(address[0])
            if home and "module" not in home.defined[address]["inner"]:
                self.names[address] = name
                continue
            self.modules.append(name)
            if home:
                self.collect(home, home.defined[address], f"{name}::")

    def name_of(self, address: Address) -> str:
        if address in self.names:
            return self.names[address]
        if address[0] in STANDARD:
            return (
                "io::Error" if address[1:] == ("io", "error", "Error") else address[-1]
            )
        name = f"{address[0]}::{address[-1]}"
        if not self.current.startswith(FOREIGN.get(address[0], "nowhere")):
            self.faults.add(
                f"{self.current} shows {name}, which is not part of the API"
            )
        return name

    def entries(self) -> list[str]:
        entries = [f"{name}: mod" for name in self.modules]
        for address, name in self.names.items():
            crate = self.crates[address[0]]
            self.current = name
            entries += self.describe(crate, crate.defined[address], name)
        return sorted(set(entries))

    def describe(self, crate: Crate, item: Node, name: str) -> Iterator[str]:
        tag, inner = only(item["inner"])
        if not item["docs"]:
            self.faults.add(f"{name} has no doc comment")
        match tag:
            case "function":
                words = [
                    word
                    for word in ("const", "unsafe", "async")
                    if inner["header"][f"is_{word}"]
                ]
                yield f"{name}: {' '.join([*words, 'fn'])}{crate.signature(inner)}"
            case "constant" | "assoc_const":
                value = f" = {inner['value']}" if tag == "assoc_const" else ""
                yield f"{name}: const {crate.type(inner['type'])}{value}"
            case "struct_field":
                yield f"{name}: field {crate.type(inner)}"
            case "struct" | "variant":
                yield from self.fields(crate, item, name)
            case "enum":
                yield from self.members(
                    crate, item, name, crate.items(inner["variants"])
                )
            case "trait":
                members = crate.items(inner["items"])
                needed = [
                    m["name"] for m in members if not only(m["inner"])[1]["has_body"]
                ]
                yield f"{name}: trait: {crate.bounds(inner['bounds'])}, needs {needed}"
                for member in members:
                    yield from self.describe(crate, member, f"{name}::{member['name']}")
            case _:
                raise SystemExit(f"cannot list {name}, of kind {tag}")
        if tag in ("struct", "enum"):
            for attribute in item["attrs"]:
                if isinstance(attribute, dict) and "repr" in attribute:
                    yield f"{name}: repr({attribute['repr']['kind']})"
            for block in crate.items(inner["impls"]):
                yield from self.implementation(crate, block["inner"]["impl"], name)

    def fields(self, crate: Crate, item: Node, name: str) -> Iterator[str]:
        tag, inner = only(item["inner"])
        # Users can neither build nor fully match a unit or a tuple that can grow.
        growth = ", which can grow" if can_grow(item) else ""
        if isinstance(inner["kind"], str):
            yield f"{name}: unit {tag}{growth}"
            return
        shape, fields = only(inner["kind"])
        if shape == "tuple":
            kinds = [field["inner"]["struct_field"] for field in crate.items(fields)]
            yield (
                f"{name}: {tag}" + (f"({crate.types(kinds)})" if kinds else "") + growth
            )
        else:
            members = crate.items(fields["fields"])
            yield from self.members(
                crate, item, name, members, fields["has_stripped_fields"]
            )

    def members(
        self,
        crate: Crate,
        item: Node,
        name: str,
        members: list[Node],
        private: bool = False,
    ) -> Iterator[str]:
        tag, _ = only(item["inner"])
        if can_grow(item) or private:
            yield f"{name}: {tag}"
        else:
            # Users may match or build the whole of it, so a new member changes this entry.
            yield f"{name}: {tag}, exactly {', '.join(m['name'] for m in members)}"
        for member in members:
            yield from self.describe(crate, member, f"{name}::{member['name']}")

    def implementation(self, crate: Crate, block: Node, name: str) -> Iterator[str]:
        trait = block["trait"]
        if trait is None:
            for member in crate.items(block["items"]):
                yield from self.describe(crate, member, f"{name}::{member['name']}")
        elif not (block["blanket_impl"] or block["is_negative"]):
            address = crate.address(trait["id"])
            # Users cannot name an internal trait, so it promises them nothing.
            internal = address[0] in self.crates and address not in self.names
            if not internal and address[-1] not in UNSTABLE | UNPROMISED:
                subject = crate.type(block["for"])
                generics = crate.generics(block["generics"])
                suffix = "" if subject == name else f" for {subject}"
                yield f"{name}: impl{generics} {crate.path(trait)}{suffix}"


def main() -> int:
    if sys.argv[1:] not in ([], ["--add"]):
        print(__doc__, file=sys.stderr)
        return 2
    api = Api(document(CRATES))
    bare = set(Api(document(BARE_CRATES, "--no-default-features")).entries())
    entries = features() | {
        entry if entry in bare else f"{entry} [with a feature]"
        for entry in api.entries()
    }
    listed = set(LISTING.read_text(encoding="utf-8").splitlines())
    faults = sorted(api.faults)
    faults += [
        f"gone or changed, which breaks users: {e}" for e in sorted(listed - entries)
    ]
    if "--add" not in sys.argv:
        faults += [
            f"not listed; if it is meant, --add it: {e}"
            for e in sorted(entries - listed)
        ]
    elif not faults:
        LISTING.write_text(
            "".join(f"{entry}\n" for entry in sorted(entries)), encoding="utf-8"
        )
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
