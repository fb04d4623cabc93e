"""Runs mini-swe-agent in its fastest form: its own prompts, no console and no saved trajectory.

Runs in mini-swe-agent's environment: mini_driver.py IMAGE REPO LABEL TASK
"""

import sys


def stay_on_loopback(event: str, arguments: tuple) -> None:
    if event == "socket.getaddrinfo" and arguments[0] not in ("127.0.0.1", b"127.0.0.1"):
        raise OSError(f"the benchmark does not reach {arguments[0]}")


def main(image: str, repo: str, label: str, task: str) -> None:
    sys.addaudithook(stay_on_loopback)
    import litellm.cost_calculator  # noqa: F401  (mini-swe-agent uses it, and litellm no longer loads it)
    from minisweagent.agents.default import DefaultAgent
    from minisweagent.config import get_config_from_spec
    from minisweagent.environments.docker import DockerEnvironment
    from minisweagent.models import get_model

    config = get_config_from_spec("mini.yaml")
    mounts = ["-v", "/usr:/usr:ro", "-v", f"{repo}:{repo}"]
    run_args = ["--rm", "--network", "none", "--label", label, *mounts]
    environment = DockerEnvironment(image=image, cwd=repo, run_args=run_args, **config["environment"])
    model = get_model("anthropic/claude-sonnet-5-5", config["model"])  # one that its price table has
    prompts = {name: config["agent"][name] for name in ("system_template", "instance_template")}
    ending = DefaultAgent(model, environment, cost_limit=0, **prompts).run(task)
    if ending["exit_status"] != "Submitted":
        sys.exit(f"mini-swe-agent ended with {ending}")


if __name__ == "__main__":
    main(*sys.argv[1:])
