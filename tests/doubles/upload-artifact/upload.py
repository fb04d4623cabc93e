import io
import json
import os
import re
import urllib.request
import zipfile
from pathlib import Path


def main(env):
    folder, run = Path(env["FOLDER"]), env["GITHUB_RUN_ID"]
    assert not re.search(r'[":<>|*?\r\n/\\]', env["NAME"]), "the real action refuses this name"
    names = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
    names = [name for name in names if not any(part.startswith(".") for part in name.parts)]
    if not names:
        print("::warning::No files were found with the provided path.")
        return
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name in names:
            archive.write(folder / name, name)
    request = urllib.request.Request(
        f"{env['STORAGE_URL']}/{run}/{env['NAME']}", buffer.getvalue(), method="PUT"
    )
    with urllib.request.urlopen(request) as reply:
        artifact = json.load(reply)["id"]
    url = f"{env['GITHUB_SERVER_URL']}/{env['GITHUB_REPOSITORY']}/actions/runs/{run}/artifacts/{artifact}"
    with open(env["GITHUB_OUTPUT"], "a") as outputs:
        outputs.write(f"id={artifact}\nurl={url}\n")


if __name__ == "__main__":
    main(os.environ)
