"""A Podman with a store of its own, which holds busybox:1.35 as made from this machine's static busybox."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.support.runs import IMAGE

FLAGS = ["--engine", "podman", "--network", "none"]
APPLETS = "sh cat echo env grep httpd id ls ln mkdir nc printf seq sleep touch tr true wc head"


def lacking():
    return [name for name in ("podman", "runc", "busybox") if not shutil.which(name)]


@contextlib.contextmanager
def podman():
    """Gives the environment to run it in."""
    with tempfile.TemporaryDirectory(prefix="podman-") as name:
        folder, root = Path(name), Path(name, "image")
        (folder / "storage.conf").write_text(
            f'[storage]\ndriver = "vfs"\ngraphroot = "{name}/graph"\nrunroot = "{name}/run"\n'
            f'rootless_storage_path = "{name}/graph"\n'
        )
        (folder / "containers.conf").write_text(
            f'[engine]\nruntime = "runc"\ncgroup_manager = "cgroupfs"\nevents_logger = "none"\ntmp_dir = "{name}/tmp"\n'
            'lock_type = "file"\n'
        )
        env = os.environ | {
            "CONTAINERS_CONF": f"{name}/containers.conf",
            "CONTAINERS_STORAGE_CONF": f"{name}/storage.conf",
        }
        (root / "bin").mkdir(parents=True)
        (root / "tmp").mkdir()
        (root / "tmp").chmod(0o1777)
        shutil.copy(shutil.which("busybox"), root / "bin")
        for applet in APPLETS.split():
            (root / "bin" / applet).symlink_to("busybox")
        archive = shutil.make_archive(str(root), "tar", root)
        changes = ["--change", "ENV PATH=/bin", "--change", 'ENTRYPOINT ["echo", "from-the-image"]']
        command = ["podman", "import", "--quiet", *changes, archive, f"docker.io/library/{IMAGE}"]
        subprocess.run(command, env=env, check=True, stdout=subprocess.DEVNULL)
        try:
            yield env
        finally:
            subprocess.run(["podman", "rm", "--all", "--force"], env=env, check=False, capture_output=True)
