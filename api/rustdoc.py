"""Reads rustdoc's JSON, and spells its types as Rust does."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

Node = dict[str, Any]
Address = tuple[str, ...]

FORMAT_VERSION = 57


def only(node: Node) -> tuple[str, Any]:
    """The tag and content of one of rustdoc's enums."""
    return next(iter(node.items()))


class Crate:
    """One crate's items. `name_of` spells a type from where it is defined."""

    def __init__(self, file: Path, name_of: Callable[[Address], str]) -> None:
        self.json = json.loads(file.read_text(encoding="utf-8"))
        if self.json["format_version"] != FORMAT_VERSION:
            raise SystemExit(f"{file} is not of format {FORMAT_VERSION}: use Rust 1.95")
        self.name_of = name_of
        self.defined = {
            tuple(summary["path"]): self.item(key)
            for key, summary in self.json["paths"].items()
            if summary["crate_id"] == 0 and key in self.json["index"]
        }

    def item(self, key: int | str) -> Node:
        item: Node = self.json["index"][str(key)]
        return item

    def items(self, keys: Iterable[int | None]) -> list[Node]:
        return [self.item(key) for key in keys if key is not None]

    def address(self, key: int) -> Address:
        return tuple(self.json["paths"][str(key)]["path"])

    def path(self, path: Node) -> str:
        known = str(path["id"]) in self.json["paths"]
        address = self.address(path["id"]) if known else ("teem_hidden", path["path"])
        return self.name_of(address) + self.arguments(path["args"])

    def arguments(self, arguments: Node | None) -> str:
        if not arguments:
            return ""
        tag, inner = only(arguments)
        if tag == "parenthesized":
            return f"({self.types(inner['inputs'])}){self.output(inner)}"
        parts = []
        for tag, value in map(only, inner["args"]):
            if tag != "lifetime":
                parts.append(self.type(value) if tag == "type" else value["expr"])
        for constraint in inner["constraints"]:
            bound = self.type(constraint["binding"]["equality"]["type"])
            parts.append(f"{constraint['name']} = {bound}")
        return f"<{', '.join(parts)}>" if parts else ""

    def output(self, signature: Node) -> str:
        return f" -> {self.type(signature['output'])}" if signature["output"] else ""

    def types(self, types: list[Node]) -> str:
        return ", ".join(map(self.type, types))

    def bounds(self, bounds: list[Node]) -> str:
        parts = []
        for tag, value in map(only, bounds):
            if tag == "trait_bound":
                parts.append(self.path(value["trait"]))
            elif tag == "outlives":
                parts.append(value)
        return " + ".join(parts)

    def type(self, node: Node) -> str:
        tag, inner = only(node)
        match tag:
            case "primitive" | "generic":
                return str(inner)
            case "resolved_path":
                return self.path(inner)
            case "tuple":
                return f"({self.types(inner)})"
            case "slice":
                return f"[{self.type(inner)}]"
            case "array":
                return f"[{self.type(inner['type'])}; {inner['len']}]"
            case "borrowed_ref":
                lifetime = "'static " if inner["lifetime"] == "'static" else ""
                mutable = "mut " if inner["is_mutable"] else ""
                return f"&{lifetime}{mutable}{self.type(inner['type'])}"
            case "impl_trait":
                return f"impl {self.bounds(inner)}"
            case "dyn_trait":
                traits = (self.path(bound["trait"]) for bound in inner["traits"])
                return f"dyn {' + '.join(traits)}"
            case "qualified_path":
                return f"{self.type(inner['self_type'])}::{inner['name']}"
        raise SystemExit(f"cannot spell a type of kind {tag}")

    def generics(self, generics: Node) -> str:
        parts = []
        for parameter in generics["params"]:
            tag, inner = only(parameter["kind"])
            if tag == "const":
                parts.append(f"const {parameter['name']}")
            elif tag == "type" and not inner["is_synthetic"]:
                parts.append(f"{parameter['name']}: {self.bounds(inner['bounds'])}")
        for tag, inner in map(only, generics["where_predicates"]):
            if tag == "bound_predicate":
                bounds = self.bounds(inner["bounds"])
                parts.append(f"{self.type(inner['type'])}: {bounds}")
        return f"<{', '.join(parts)}>" if parts else ""

    def signature(self, function: Node) -> str:
        """Without the arguments' names, which may change."""
        inputs = self.types([kind for _, kind in function["sig"]["inputs"]])
        generics = self.generics(function["generics"])
        return f"{generics}({inputs}){self.output(function['sig'])}"
