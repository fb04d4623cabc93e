"""A run in which every field of free text holds a given text."""

from bot.audit import events
from bot.job import Trigger
from tests.audit.bundles import call, verdict, write_bundle


def history(text):
    finding = events.GateFinding(rule=text, path=text, reason=text, blocks=True)
    file = events.ChangedFile(path=text, status="added", mode=text, blob=text)
    ran = {"command": text, "status": 1, "output": text, "seconds": 1}
    named = {text: text}
    return [
        events.RunStarted(trigger=Trigger(*[text] * 5), task=text, settings=named, versions=named),
        events.SecretsScanned(names=[text]),
        events.WorkspaceOpened(
            mode="fix", tools=named, lock_files=named,
            **dict.fromkeys(("base_commit", "base_tree", "workspace", "backend", "image"), text),
        ),
        events.SandboxProbed(purpose=text, facts={"image": text}, weaknesses=[text]),
        events.CommandRan(setting="setup", **ran),
        events.EarlierRun(id=text, url=text, head=text, artifact=text, model=text),
        events.PullRequestCompared(head=text, merge_base=text, merged=text, conflicts=[text]),
        events.PatchCarried(tree=text, diff_base64=text),
        events.InquiryOpened(test=text, own_test=True, versions=[events.Version(name=text, commit=text)]),
        events.CommitTried(commit=text, result=text, left=9),
        events.AttemptStarted(number=1),
        events.ModelAddressed(provider=text, origin=text, named_by=text),
        events.ModelInput(kind="task", text=text, images=[text]),
        events.ModelReplied(
            turn=1, model=text, stop_reason=text, content=[{"type": "text", "text": text}, {"type": text}],
            usage=events.Usage(), cost_usd=0.25, seconds=1,
        ),
        events.ModelWriting(seconds=20, characters=5),
        events.ModelRetried(attempt=1, cause=text, wait_seconds=1, cost_usd=0.25),
        *call(text, text, command=text, **named),
        *call(text, text, allowed=False, path=text),
        events.NotebookChanged(plan=[events.PlanItem(text=text, status="done")], notes=text),
        events.Restarted(what="sandbox", cause=text),
        events.CutShort(outcome="limit", reason=text),
        events.OutcomeKnown(outcome="proven", heading=text, reason=text),
        events.AttemptDropped(reason=text),
        events.PatchTaken(base_commit=text, tree=text, files=[file], left_out=[text], findings=[finding]),
        events.TestsRan(stage="with_fix", tree=text, timed_out=False, tests={text: "failed"}, **ran),
        events.Noted(text=text),
        verdict("limit", text, text, text, text).model_copy(update={"reproduction": reproduction(text)}),
        events.HandedOver(branch=text, start=text, fix=text),
        events.PublishStarted(run_head=text, trigger=Trigger(*[text] * 5), settings=named, versions=named),
        events.PatchChecked(tree=text, findings=[finding]),
        events.GitHubWrite(method=text, path=text, body_sha256=text),
        events.Published(commit=text, branch=text, pull_request=1, url=text, draft=True),
    ]  # fmt: skip


def reproduction(text):
    commit = events.FoundCommit(id=text, title=text, pull_request=1, tag=text)
    texts = dict.fromkeys(("test", "command", "path", "source", "failure", "failed_at"), text)
    return events.Reproduction(
        **texts, commit=commit, range=events.CommitRange(older=text, newer=text, commits=2)
    )


def bundle_saying(text, out):
    diff = f"diff --git a/{text} b/{text}\n@@ -1 +1 @@ {text}\n-{text}\n+{text}\n"
    return write_bundle(out, history(text), diff.encode())
