"""The backtest action's step: one shard of a matrix, or the join of them all."""

from pathlib import Path

from bot.audit.text import say
from bot.backtest import command
from bot.backtest.folder import Folder
from bot.backtest.options import Options
from bot.backtest.site import Site
from bot.forge.client.context import Context
from bot.forge.client.runner import Runner
from bot.settings import Settings
from bot.settings_files import in_workflow
from sandbox.repo.clone import Clone


def main(context: Context) -> int:
    folder, runner = Folder(context.folder), Runner(context.environ)
    if shards := context.inputs.get("join"):
        score = command.join(folder, [Path(shards)])
    else:
        site = _site(context, folder)
        command.check(site, dry_run=False)
        plan, tasks = command.plan_tasks(site)
        say(*command.describe_plan(site, plan, tasks))
        score = command.run_tasks(site, plan, tasks)
    sentences = list(score.sentences())
    say(*sentences)
    runner.summary("## Backtest\n\n" + "\n".join(f"- {sentence}" for sentence in sentences))
    runner.output(tasks=len(score.rows), solved=score.solved.part)
    return int(score.failed)


def _site(context: Context, folder: Folder) -> Site:
    environ = {**context.environ, "GITHUB_TOKEN": context.token}
    if key := context.inputs.get("anthropic-api-key"):
        environ["ANTHROPIC_API_KEY"] = key
    clone = Clone.at(context.workspace, environ)
    settings = in_workflow(Settings.parse(context.inputs), clone.root, environ)
    return Site(clone, settings, Options.parse(context.inputs), folder, environ)
