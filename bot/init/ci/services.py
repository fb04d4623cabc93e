"""A job's service containers, as lines of the `services` input."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from bot.init.ci.expressions import Partial, fill, obstacle
from bot.init.ci.jobs import Job
from bot.init.plan import Line, Omission, Plan
from bot.tables import mapping, sequence


@dataclass
class Ports:
    """A sidecar listens on its own port, whatever port CI published it on."""

    context: Partial = field(default_factory=Partial)  # `job.services`
    moved: dict[str, str] = field(default_factory=dict)

    def rewritten(self, name: str, value: str) -> str:
        """Return a variable's value with the sidecars' ports in place of the published ones."""
        for published, own in self.moved.items():
            if value == published and "PORT" in name.upper():
                return own
            for host in ("localhost", "127.0.0.1"):
                value = value.replace(f"{host}:{published}", f"{host}:{own}")
        return value


def add_services(job: Job, scope: Mapping[str, Any], plan: Plan) -> Ports:
    ports = Ports()
    for name, fields in mapping(job.fields, "services").items():
        origin = f"service `{name}`"
        service = mapping(fields) or {"image": fields}
        image = fill(service.get("image"), scope)
        reason = obstacle(image) or ("needs a registry's password" if "credentials" in service else None)
        if reason:
            plan.left_out.append(Omission(image, origin, reason))
        elif image:
            words = [
                image,
                *_ports(name, service, scope, ports, plan),
                *_settings(service, scope, origin, plan),
            ]
            plan.services.append(Line(shlex.join(words), origin))
    return ports


def _ports(
    name: str, service: Mapping[str, Any], scope: Mapping[str, Any], ports: Ports, plan: Plan
) -> list[str]:
    own_ports = {}
    for entry in sequence(service.get("ports")):
        *published, own = fill(entry, scope).removesuffix("/tcp").split(":")
        if not own.isdecimal():
            continue
        own_ports[own] = own
        if published and published[-1] != own:
            ports.moved[published[-1]] = own
            plan.advice.append(f"The tests must reach `{name}` on port {own}, and not on {published[-1]}.")
    ports.context[name] = Partial(ports=own_ports)
    return [f"port={port}" for port in own_ports]


def _settings(service: Mapping[str, Any], scope: Mapping[str, Any], origin: str, plan: Plan) -> list[str]:
    settings = {name: fill(value, scope) for name, value in mapping(service, "env").items()}
    try:
        options = shlex.split(fill(service.get("options"), scope).replace("--health-cmd=", "--health-cmd "))
    except ValueError:
        options = []
    if "--health-cmd" in options[:-1]:
        settings = {"ready": options[options.index("--health-cmd") + 1], **settings}
    if service.get("volumes"):
        plan.left_out.append(Omission("volumes", origin, "a sidecar has none"))
    words = []
    for name, value in settings.items():
        if reason := obstacle(value):
            plan.left_out.append(Omission(name, origin, reason))
        else:
            words.append(f"{name}={' '.join(value.splitlines())}")
    return words
