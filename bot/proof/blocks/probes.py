"""Puts a probe before each block. The first time that it runs, it makes an empty file named after the block.

A probe needs no tool, flag or import, and works in a child process too.
"""

import json
from collections.abc import Iterator, Sequence

from bot.proof.blocks.model import Block, Edit, SourceFile
from bot.proof.blocks.syntax import parse, span
from bot.proof.observed import MARK

# KEY stands for the block's key, PATH for its file as a string, and FILE for a name that is the source's own.
_JAVASCRIPT = (
    "{ const p = GLOBAL.process; if (!p.gloveboxKEY) { p.gloveboxKEY = true; "
    '(p.gloveboxWrite || p.getBuiltinModule("fs").appendFileSync)(PATH, ""); } } '
)
_PROBES = {
    "python": '__import__("posix").close(__import__("posix").open(PATH, 65, 420))',  # O_WRONLY | O_CREAT
    "go": "gloveboxFILE(&gloveboxKEY, PATH); ",
    "rust": (
        "#[allow(warnings, clippy::all)] let _ = { extern crate std as s; "
        "static RAN: s::sync::atomic::AtomicBool = s::sync::atomic::AtomicBool::new(false); "
        "if !RAN.swap(true, s::sync::atomic::Ordering::Relaxed) { let _ = s::fs::File::create(PATH); } }; "
    ),
    "javascript": _JAVASCRIPT.replace("GLOBAL", "globalThis"),
    **dict.fromkeys(("typescript", "tsx"), _JAVASCRIPT.replace("GLOBAL", "(globalThis as any)")),
    "java": (
        'if (System.getProperty("gloveboxKEY") == null) { System.setProperty("gloveboxKEY", ""); '
        "try { new java.io.File(PATH).createNewFile(); } catch (java.io.IOException gloveboxKEY) {} } "
    ),
    **dict.fromkeys(("c", "cpp"), "gloveboxFILE(NUMBER, PATH); "),
}
_GO_IMPORTS = '; import (gloveboxSync "sync"; gloveboxSyscall "syscall")'
_GO_FUNCTION = """
func gloveboxFILE(once *gloveboxSync.Once, path string) {
\tonce.Do(func() { file, _ := gloveboxSyscall.Open(path, 65, 420); gloveboxSyscall.Close(file) })
}
"""
_C_FUNCTION = """#ifndef GLOVEBOX_FILE
#define GLOVEBOX_FILE
#ifdef GLOVEBOX_FILE /* or -Wunused-macros objects */
#endif
extern int gloveboxCreateFILE(const char *, unsigned) __asm__("creat");
extern int gloveboxCloseFILE(int) __asm__("close");
int gloveboxFILE(int number, const char *path);
__attribute__((weak)) int gloveboxFILE(int number, const char *path) {
  static char ran[COUNT];
  return __atomic_test_and_set(&ran[number], 0) ? 0 : gloveboxCloseFILE(gloveboxCreateFILE(path, 420));
}
#endif
#line 1
"""


def with_probes(file: SourceFile, blocks: Sequence[Block], folder: str) -> bytes:
    """`folder` is where the sandbox sees the run's results."""
    own = blocks[0].key.partition("_")[0]
    opening, closing = list[Edit](), list[Edit]()
    for number, block in enumerate(blocks):
        probe = _PROBES[file.language].replace("KEY", block.key).replace("FILE", own)
        probe = probe.replace("NUMBER", str(number))
        probe = probe.replace("PATH", json.dumps(f"{folder}/{MARK}{block.key}", ensure_ascii=False))
        before, after = _joined(probe, block, file)
        opening.append(Edit(block.start, block.start, before))
        closing.append(Edit(block.end, block.end, after))
    return file.edited([*reversed(closing), *_support(file, blocks, own), *opening])


def python_places(file: SourceFile) -> dict[str, str]:
    """Return the blocks' keys by line and column, as Python's own parser counts them."""
    return {
        f"{file.line_at(block.start)}:{len(file.before(block.start).encode())}": block.key
        for block in file.blocks
    }


def _joined(probe: str, block: Block, file: SourceFile) -> tuple[str, str]:
    """Return the text that goes before the block, and after it."""
    match block.joint:
        case "body":
            return f"{{ {probe}", " }"
        case "result":
            return f"{{ {probe}return (", "); }"
        case "declaration":  # C89 allows no statement before one
            return f"int glovebox{block.key} __attribute__((unused)) = {probe}", ""
        case "yield":
            return f"{{ {probe}yield ", " }"
        case "elif":
            return f"elif {probe}: pass\n{file.before(block.start)}", ""
        case "own line":
            return f"{probe}\n{file.before(block.start)}", ""
        case _:
            return f"{probe}; " if file.language == "python" else probe, ""


def _support(file: SourceFile, blocks: Sequence[Block], own: str) -> Iterator[Edit]:
    if file.language in ("c", "cpp"):
        start = int(file.text.startswith("\ufeff"))
        yield Edit(start, start, _C_FUNCTION.replace("FILE", own).replace("COUNT", str(len(blocks))))
    elif file.language == "go" and (package := parse(file.path, file.text)[1].find(kind="package_clause")):
        names = ", ".join(f"glovebox{block.key}" for block in blocks)
        ending = f"{_GO_FUNCTION.replace('FILE', own)}var {names} gloveboxSync.Once\n"
        yield Edit(span(package)[1], span(package)[1], _GO_IMPORTS)
        yield Edit(len(file.text), len(file.text), ending)
