"""Find the file of a Rust test, from the manifests and the module path. Cargo and nextest share this."""

import posixpath
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bot.proof.junit import Entry
from bot.proof.runners.sources import Sources
from bot.proof.runs import Case

DECLARATION = r"^[ \t]*#\[(?:\w+::)*(?:test|rstest|test_case|quickcheck)\b"
_FOLDERS = {"bin": "src/bin", "test": "tests", "example": "examples", "bench": "benches"}
_TEST_FUNCTION = re.compile(DECLARATION + r"(?s:.{0,2000}?)\bfn (\w+)", re.MULTILINE)
_SELECTABLE = re.compile(r"\w[\w:#./-]*")  # a harness other than libtest can give any name
_ERROR = re.compile(r"^error(?:\[E\d+\])?: .*(?:\n +--> .*)?", re.MULTILINE)
_UNBUILT = re.compile(r"^error: (?:could not compile|failed to run custom build command)", re.MULTILINE)


@dataclass(frozen=True)
class Target:
    """One crate of a package, which becomes one test binary."""

    package: str
    kind: str  # lib, bin, test, example or bench
    name: str
    root: str  # its first file

    @property
    def has_code(self) -> bool:
        return self.kind not in ("test", "bench")

    def case(self, test: str, case: dict[str, Any], sources: Sources) -> Entry:
        """Return the id and the result of one of its tests."""
        file, only_tests = self.root, not self.has_code
        folder = posixpath.dirname(file)
        for module in test.replace("r#", "").split("::")[:-1]:
            folder = posixpath.join(folder, module)
            if inner := next(filter(sources.text, (f"{folder}.rs", f"{folder}/mod.rs")), None):
                declared = rf"#\[cfg\((?:all\()?test\b.*\s+(?:#.*\s+)*(?:pub\S* )?mod {re.escape(module)};"
                only_tests |= bool(re.search(declared, sources.text(file)))
                only_tests |= "#![cfg(test)]" in sources.text(inner)
                file = inner
        selector = f"{self.kind}|{self.name}|{test}" if _SELECTABLE.fullmatch(test) else ""
        return f"{self.root}::{test}", Case(file=file, inline=not only_tests, selector=selector, **case)


def targets(sources: Sources) -> list[Target]:
    """Return every package's targets, in the order in which Cargo runs packages."""
    found: list[Target] = []
    for path in sources.named("Cargo.toml"):
        try:
            found += _targets(posixpath.dirname(path), tomllib.loads(sources.text(path)), sources)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            continue  # a workspace's manifest, or a broken one
    return sorted(found, key=lambda target: target.package)


def _targets(top: str, manifest: dict[str, Any], sources: Sources) -> Iterator[Target]:
    package, library = str(manifest["package"]["name"]), manifest.get("lib", {})
    roots = {
        ("lib", library.get("name", package)): posixpath.join(top, library.get("path", "src/lib.rs")),
        ("bin", package): posixpath.join(top, "src/main.rs"),
    }
    for kind, folder in _FOLDERS.items():
        folder = posixpath.join(top, folder)
        for root in sources.find(f"{folder}/*.rs", f"{folder}/*/main.rs"):
            roots[kind, root[len(folder) + 1 :].partition("/")[0].removesuffix(".rs")] = root
        for table in manifest.get(kind, ()):
            if "path" in table:
                roots[kind, table["name"]] = posixpath.join(top, table["path"])
    for (kind, name), root in roots.items():
        if sources.text(root):
            yield Target(package, kind, str(name), posixpath.normpath(root))


def build_failure(log: str) -> list[Entry]:
    """Return a group for every test if the build failed, since Cargo then runs none."""
    if not _UNBUILT.search(log):
        return []
    errors = "\n".join(_ERROR.findall(log))
    return [("(build)", Case("error", errors, group=True, lacks_name=True, scope=""))]


def panic_message(detail: str) -> str:
    """Return a test's panic, without what it printed before or the hint after."""
    start = max(detail.rfind("thread '"), 0)
    message = re.split(r"\nnote: run with|\nstack backtrace:", detail[start:], maxsplit=1)[0]
    return re.sub(r"^thread '.*?' (?:\(\d+\) )?", "", message.strip())


def locate(name: str, file: str, sources: Sources) -> list[str]:
    """Select by part of a name, since the module path of a new test is not known."""
    if name == file:
        return [f"any||{test}" for test in _TEST_FUNCTION.findall(sources.text(file))]
    test = name.removeprefix(f"{file}::")
    return [f"any||{test}"] if re.fullmatch(r"\w[\w:]*", test) and sources.named("Cargo.toml") else []


def without_generics(name: str) -> str:
    """Return `Name::f` for `Name<'a, T>::f`. A test keeps its id when its type gains a parameter."""
    depth, kept = 0, []
    for character in name.replace("->", ""):
        depth += character == "<"
        if not depth:
            kept.append(character)
        depth -= character == ">" and depth > 0
    return "".join(kept)
