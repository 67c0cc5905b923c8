"""A copy of /etc that only the programs under test see, so that a test can change users and host names. Needs root."""

import shutil
from pathlib import Path


class PrivateEtc:
    def __init__(self, folder):
        self.path = folder / "etc"
        self.path.mkdir(mode=0o755)
        for name in ("passwd", "group", "ld.so.cache"):
            shutil.copy(Path("/etc") / name, self.path)
        self.replace("nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n")
        self.replace("hosts", "127.0.0.1 localhost\n")
        self._base = {name: (self.path / name).read_text() for name in ("passwd", "group")}

    def command(self, words):
        return ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /etc && exec "$@"', str(self.path), *words]

    def replace(self, name, text):
        """By a rename, as editors and useradd do."""
        draft = self.path / f"{name}.new"
        draft.write_text(text)
        draft.chmod(0o644)
        draft.rename(self.path / name)

    def set_accounts(self, users, groups):
        """`users` maps a name to a uid, and `groups` a name to (gid, member…)."""
        self.replace("passwd", self._base["passwd"] + "".join(
            f"{name}:x:{uid}:{uid}::/:/bin/false\n" for name, uid in users.items()))
        self.replace("group", "".join(
            f"{name}:x:{gid}:{','.join(members)}\n" for name, (gid, *members) in groups.items()) + "root:x:0:\n")
