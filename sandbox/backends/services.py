"""One line of the `services` setting: IMAGE [port=N] [ready=COMMAND] [NAME=value ...] [-- ARGUMENT ...]."""

import shlex
from dataclasses import dataclass

from sandbox.errors import BadInput

_EXAMPLE = "Write one service a line, such as `postgres:17 port=5432 POSTGRES_PASSWORD=test`."


@dataclass(frozen=True)
class Service:
    image: str
    ports: tuple[int, ...] = ()
    ready: str | None = None
    env: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()


def parse_service(line: str) -> Service:
    try:
        image, *words = shlex.split(line)
    except ValueError:
        raise BadInput("A line of `services` is empty or has an unclosed quote.", _EXAMPLE) from None
    if "=" in image or image.startswith("-"):
        raise BadInput("A line of `services` does not begin with an image.", _EXAMPLE)
    end = words.index("--") if "--" in words else len(words)
    ports, ready, env = [], None, []
    for word in words[:end]:
        match word.partition("="):
            case "port", "=", number if number.isdecimal() and 0 < int(number) < 1 << 16:
                ports.append(int(number))
            case "ready", "=", command:
                ready = command
            case name, "=", _ if name not in ("", "port") and not name.startswith("-"):
                env.append(word)
            case _:
                raise BadInput(
                    f"In the service {image}, `{word}` is neither port=N nor NAME=value.", _EXAMPLE
                )
    return Service(image, tuple(ports), ready, tuple(env), tuple(words[end + 1 :]))
