"""The rendered files, read back by the real git and ssh."""

import base64
import json
import os
import shutil
import subprocess

import pytest

from baton.tasks.credentials import render

needs_ssh = pytest.mark.skipif(not shutil.which("ssh"), reason="needs ssh")


def secret(name, kind, data, annotations=None):
    data = {key: value if isinstance(value, bytes) else value.encode() for key, value in data.items()}
    return {
        "metadata": {"name": name, "annotations": {f"tekton.dev/{k}": v for k, v in (annotations or {}).items()}},
        "type": f"kubernetes.io/{kind}",
        "data": {key: base64.b64encode(value).decode() for key, value in data.items()},
    }


def basic(name, address, user="ann", password="hunter2", tool="git"):
    return secret(name, "basic-auth", {"username": user, "password": password}, {f"{tool}-0": address})


def ssh(name, *addresses, **data):
    annotations = {f"git-{index}": address for index, address in enumerate(addresses)}
    return secret(name, "ssh-auth", {"ssh-privatekey": f"key of {name}", **data}, annotations)


def docker(name, content, kind="dockerconfigjson"):
    return secret(name, kind, {f".{kind}": content if isinstance(content, str) else json.dumps(content)})


class Home:
    def __init__(self, path, secrets):
        self.path = path
        for name, content in render(secrets).items():
            (path / name).parent.mkdir(exist_ok=True)
            (path / name).write_bytes(content)

    def run(self, *argv, given=""):
        env = {"PATH": os.environ["PATH"], "HOME": self.path, "GIT_CONFIG_NOSYSTEM": "1", "GIT_TERMINAL_PROMPT": "0"}
        return subprocess.run(argv, input=given.encode(), env=env, cwd=self.path, capture_output=True).stdout.decode()

    def login(self, url):
        lines = self.run("git", "credential", "fill", given=f"url={url}\n").split("\n")
        found = dict(line.split("=", 1) for line in lines if line)
        return (found["username"], found["password"]) if found else None

    def ssh(self, host):
        pairs = [line.split(" ", 1) for line in self.run("ssh", "-G", "-F", ".ssh/config", host).splitlines()]
        return [value for name in ("hostname", "port", "identityfile") for key, value in pairs if key == name]


@pytest.mark.parametrize(
    "secrets",
    [
        [],
        [{"metadata": {"name": "token"}, "type": "kubernetes.io/service-account-token"}],
        [secret("plain", "basic-auth", {"username": "ann"})],
        [ssh("unannotated")],
        [secret("key", "ssh-auth", {"ssh-privatekey": "k"}, {"docker-0": "r.test"})],
        [basic("opaque", "https://a.test") | {"type": "Opaque"}],
        [docker("empty", {})],
    ],
)
def test_nothing_applies(secrets):
    assert render(secrets) == {}


@pytest.mark.parametrize(
    ("address", "url", "matches"),
    [
        ("https://a.test", "https://a.test/org/repo.git", True),
        ("https://a.test/\n", "https://a.test/org/repo.git", True),
        ("a.test", "https://a.test/repo", True),
        ("http://a.test:8080", "http://a.test:8080/repo", True),
        ("https://a.test/org/repo", "https://a.test/org/repo", True),
        ("https://a.test", "http://a.test/repo", False),
        ("https://a.test", "https://b.test/repo", False),
        ("https://a.test:8443", "https://a.test/repo", False),
    ],
)
def test_git_finds_a_password(tmp_path, address, url, matches):
    assert Home(tmp_path, [basic("s", address)]).login(url) == (("ann", "hunter2") if matches else None)


def test_a_repository_overrides_its_host_in_any_order(tmp_path):
    home = Home(tmp_path, [basic("repo", "https://a.test/org/one", "bob", "own"), basic("host", "https://a.test")])
    assert home.login("https://a.test/org/one") == ("bob", "own")
    assert home.login("https://a.test/org/two") == ("ann", "hunter2")


@pytest.mark.parametrize("text", ["a@b.test", "DOMAIN\\ann", 'a"b', " a #b; c ", "a:b/c%41?", "é😀", "$(id)", "a\\"])
def test_names_and_passwords_arrive_whole(tmp_path, text):
    assert Home(tmp_path, [basic("s", "https://a.test", text, text)]).login("https://a.test/r") == (text, text)


@pytest.mark.parametrize("user", ["a\n[core]\n\tpager = x", 'a"\n\thelper = x\n#', "a\\\n\thelper = x"])
def test_a_name_forges_no_line(tmp_path, user):
    home = Home(tmp_path, [basic("s", "https://a.test", user, "p\nhttps://x:y@b.test")])
    settings = home.run("git", "config", "--global", "--list", "-z")
    assert settings == f"credential.helper\nstore\0credential.https://a.test.username\n{user}\0"
    assert home.login("https://b.test") is None


def test_ssh_files():
    one, two = ssh("one", "a.test", "b.test", known_hosts="a.test k1"), ssh("two", "c.test", known_hosts="c.test k2\n")
    files = render([one, two, one])
    assert files.pop(".ssh/config").count(b"IdentityFile") == 3
    assert files == {
        ".ssh/id_one": b"key of one",
        ".ssh/id_two": b"key of two",
        ".ssh/known_hosts": b"a.test k1\nc.test k2\n",
    }


@needs_ssh
@pytest.mark.parametrize(
    ("address", "host", "port"),
    [
        ("a.test", "a.test", "22"),
        ("a.test:2222", "a.test", "2222"),
        ("ssh://git@a.test:2222/", "a.test", "2222"),
        ("[2001:db8::1]:2222", "2001:db8::1", "2222"),
    ],
)
def test_ssh_offers_every_key_of_a_host(tmp_path, address, host, port):
    home = Home(tmp_path, [ssh("one", address), ssh("other", "b.test"), ssh("two.x", address)])
    assert home.ssh(host) == [host, port, "/tekton/creds/.ssh/id_one", "/tekton/creds/.ssh/id_two.x"]


@needs_ssh
@pytest.mark.parametrize(
    ("url", "rewritten"),
    [
        ("git@a.test:org/repo.git", "git@a.test--org--repo:org/repo.git"),
        ("ssh://a.test:2222/org/repo.git", "ssh://a.test--org--repo/org/repo.git"),
        ("ssh://git@a.test:2222/org/repo.git", "ssh://git@a.test--org--repo/org/repo.git"),
        ("git@a.test:org/repo-other.git", "git@a.test:org/repo-other.git"),
    ],
)
def test_a_repository_has_its_own_key(tmp_path, url, rewritten):
    home = Home(tmp_path, [ssh("own", "a.test:2222/org/repo"), ssh("host", "a.test"), basic("s", "https://a.test")])
    assert home.run("git", "ls-remote", "--get-url", url) == f"{rewritten}\n"
    assert home.ssh("a.test--org--repo") == ["a.test", "2222", "/tekton/creds/.ssh/id_own"]
    assert home.login("https://a.test") == ("ann", "hunter2")


def test_docker_entries_merge_by_type_and_not_by_order():
    files = render(
        [
            basic("annotated", "a.test", tool="docker"),
            docker("new", {"auths": {"a.test": {"auth": "new"}, "b.test": {"auth": "new"}}, "credsStore": "x"}),
            docker("old", {"b.test": {"auth": "old"}, "c.test": {"auth": "old"}}, "dockercfg"),
        ]
    )
    login = {"username": "ann", "password": "hunter2", "auth": "YW5uOmh1bnRlcjI="}
    assert {name: json.loads(content) for name, content in files.items()} == {
        ".docker/config.json": {"auths": {"a.test": login, "b.test": {"auth": "new"}, "c.test": {"auth": "old"}}}
    }


@pytest.mark.parametrize(
    ("secrets", "cause"),
    [
        ([basic("bad", 'https://a.test"]\n[core]')], '"tekton.dev/git-0" is not an address'),
        ([basic("bad", "https://ann:hunter2@a.test")], '"tekton.dev/git-0" is not an address'),
        ([basic("bad", "")], '"tekton.dev/git-0" is not an address'),
        ([ssh("bad", "a.test\n    User root")], '"tekton.dev/git-0" is not an address'),
        ([ssh("bad", "a.test", "b.test *")], '"tekton.dev/git-1" is not an address'),
        ([ssh("bad", 'a.test/repo"')], '"tekton.dev/git-0" is not an address'),
        ([secret("bad", "basic-auth", {"password": "hunter2"}, {"git-0": "a.test"})], 'no key "username"'),
        ([secret("bad", "ssh-auth", {}, {"git-0": "a.test"})], 'no key "ssh-privatekey"'),
        ([basic("bad", "a.test", password=b"hunter2\xff")], '"password" is not UTF-8'),
        ([basic("bad", "a.test", user="hunter2\0")], '"username" holds a NUL'),
        ([basic("s", "https://a.test"), basic("bad", "https://a.test/")], 'Secret "s" already has the git'),
        ([basic("s", "r", tool="docker"), basic("bad", "r", tool="docker")], 'Secret "s" already has the docker'),
        ([docker("bad", "hunter2")], '".dockerconfigjson" is not JSON'),
        ([docker("bad", {"auths": {"a.test": "hunter2"}})], "an object for each registry"),
        ([docker("bad", ["hunter2"], "dockercfg")], "an object for each registry"),
    ],
)
def test_a_fault_names_the_secret_and_not_its_data(secrets, cause):
    with pytest.raises(ValueError, match=r'^Secret "bad": ') as caught:
        render(secrets)
    assert cause in str(caught.value)
    assert "hunter2" not in str(caught.value)
