import base64
import fnmatch
import io
import json
import os
import urllib.request
import zipfile
from pathlib import Path


def main(env):
    with urllib.request.urlopen(f"{env['STORAGE_URL']}/runs/{env['GITHUB_RUN_ID']}") as reply:
        artifacts = json.load(reply)
    for name in fnmatch.filter(artifacts, env["PATTERN"]):
        zipfile.ZipFile(io.BytesIO(base64.b64decode(artifacts[name]))).extractall(Path(env["FOLDER"], name))


if __name__ == "__main__":
    main(os.environ)
