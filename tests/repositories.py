"""Git repositories with chosen histories."""

import os
import shutil
import subprocess

from harness import need

_IDENTITY = ("-c", "user.name=Ann Lee", "-c", "user.email=ann@localhost")


class Checkout:
    def __init__(self, folder):
        need("git")
        self.folder = folder
        folder.mkdir(exist_ok=True)
        self.git("init", "-q", "-b", "main")

    def git(self, *words):
        environment = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
        command = ["git", *_IDENTITY, "-c", "protocol.file.allow=always", *map(str, words)]
        options = {"cwd": self.folder, "env": environment, "text": True}
        return subprocess.check_output(command, stderr=subprocess.DEVNULL, **options).strip()

    def commit(self, subject="Tidy", files=None):
        """`files` has the text of each that changes. Returns the commit's id."""
        for name, text in (files or {}).items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)
            (self.folder / name).chmod(0o755 if text.startswith("#!") else 0o644)
            self.git("add", name)
        self.git("commit", "-q", "--allow-empty", "-m", subject)
        return self.git("rev-parse", "HEAD")

    def merge(self, branch):
        self.git("merge", "-q", "--no-ff", "-m", f"Merge {branch}", branch)
        return self.git("rev-parse", "HEAD")

    def snapshot(self):
        """Every file, those of git too, but for the project's."""
        files = (path for path in self.folder.rglob("*") if ".tau" not in path.parts)
        return {path: path.is_file() and path.read_bytes() for path in files}


def drawn(page):
    """The body of a page after its scripts have run in a browser, without those scripts."""
    need("chromium")
    flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--dump-dom"]
    flags += ["--disable-component-update", f"--user-data-dir={page}.browser"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []
    command = [shutil.which("chromium"), *flags, page.as_uri()]
    text = subprocess.run(command, capture_output=True, text=True, timeout=300).stdout
    return text.partition("<body>")[2].partition("<script")[0]
