"""What a session of nox runs, as far as its function shows."""

import ast
import shlex
from contextlib import suppress

from bot.tasks.files import Files


def commands_of(files: Files, name: str) -> str:
    """Return the session's commands as a script, or "" unless each of them can be read."""
    with suppress(SyntaxError, ValueError, RecursionError):
        for function in ast.parse(files.text("noxfile.py")).body:
            if isinstance(function, ast.FunctionDef) and _name(function) == name and function.args.args:
                return _script(function, function.args.args[0].arg)
    return ""


def _name(function: ast.FunctionDef) -> object:
    options = (
        each for call in function.decorator_list if isinstance(call, ast.Call) for each in call.keywords
    )
    return next((ast.literal_eval(each.value) for each in options if each.arg == "name"), function.name)


def _script(function: ast.FunctionDef, session: str) -> str:
    lines = []
    for call in (node for node in ast.walk(function) if isinstance(node, ast.Call)):
        called, arguments = ast.unparse(call.func), [*call.args, *(each.value for each in call.keywords)]
        if called == f"{session}.notify" or session in map(ast.unparse, arguments):
            return ""  # another function does some of the work
        if called == f"{session}.run":
            words = [str(each.value) for each in call.args if isinstance(each, ast.Constant)]
            if not (words and isinstance(call.args[0], ast.Constant)):
                return ""
            lines.append(f"{shlex.join(words)}\n")
    return "".join(lines)
