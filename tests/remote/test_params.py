"""The resolvers' params: their checks, their defaults, and what a run shares between references."""

import pytest

from baton.api.kinds import run_view
from baton.api.remote_ref import BadReference
from baton.api.resolver_settings import CacheSettings, ResolverSettings
from baton.definitions.families import family
from baton.engine.questions import FetchDefinition, Resolved, Source
from baton.outside.login import Login
from baton.outside.resolvers.cache import DiskCache, MemoryCache, key_of, may_reuse
from tests.remote.resolving import REFS
from tests.support.remote import remote
from tests.support.runs import manifest

COMMIT, DIGEST = "a" * 40, "sha256:" + "b" * 64
GOOD = {
    "git": {"url": "https://git.example/r.git", "pathInRepo": "t.yaml"},
    "bundles": {"bundle": "registry.example/b:1", "name": "t"},
    "http": {"url": "https://web.example/t.yaml"},
    "hub": {"name": "t", "version": "0.1"},
}
BY_API = {"url": "", "org": "team", "repo": "r"}


def ref(resolver, changes=None, kind="Task", **settings):
    return REFS[resolver].from_params(kind, GOOD[resolver] | (changes or {}), ResolverSettings.model_validate(settings))


def faults(resolver, changes):
    return list(REFS[resolver].check("Task", GOOD[resolver] | changes))


@pytest.mark.parametrize(
    ("resolver", "name", "value", "cause"),
    [
        *(
            ("git", "url", url, "https://")
            for url in ("file:///r", "/r", "ext::sh", "git@h:r", "ssh://h/r", "git://h/r", "--x", "http://h:x/")
        ),
        ("git", "url", "https://h/r\nhost=other", "control character"),
        ("git", "url", "https://h/" + "r" * 3000, "limit of 2048"),
        *(("git", "revision", each, "not the name of a branch") for each in ("--upload-pack=x", "a b", "a..b", "*")),
        *(("git", "pathInRepo", each, "inside the repository") for each in ("../t", "a/../../t", "/")),
        ("git", "pathInRepo", "", "is required"),
        ("git", "repo", "r", 'together with "url"'),
        ("git", "org", "../admin", '".."'),
        ("git", "scmType", "svn", "'github'"),
        ("git", "gitToken", "../other/secrets/token", "in the run's namespace"),
        ("git", "cache", "sometimes", "'auto', 'always' or 'never'"),
        ("bundles", "bundle", "a b", "not a valid image name"),
        ("bundles", "name", "", "is required"),
        ("bundles", "kind", "pipeline", 'must be "task" here'),
        ("bundles", "serviceAccount", "a/b", "in the run's namespace"),
        ("http", "url", "file:///etc/hosts", "https://"),
        ("http", "digest", "md5:0", "sha256:"),
        ("http", "http-username", "ann", 'needs "http-password-secret"'),
        ("hub", "name", "../t", "not a path"),
        ("hub", "version", "", "is required"),
        ("hub", "type", "other", "'artifact' or 'tekton'"),
    ],
    ids=lambda each: each[:20],
)
def test_a_fault_names_its_param(resolver, name, value, cause):
    (fault,) = faults(resolver, {name: value})
    assert (fault.path, fault.warning) == ((name,), False)
    assert cause in fault.message


@pytest.mark.parametrize("resolver", GOOD)
def test_what_is_not_filled_in_passes_and_an_unknown_param_warns(resolver):
    assert faults(resolver, dict.fromkeys([*GOOD[resolver], "cache"], "$(params.p)")) == []
    (fault,) = faults(resolver, {"cach": "never"})
    assert (fault.warning, fault.message) == (True, 'unknown param "cach"; did you mean "cache"?')


def test_defaults():
    git = {"revision": "trunk", "configs": {"inner": {"scmType": "gitea", "serverURL": "git.example", "org": "ops"}}}
    assert str(ref("git", git=git)) == "t.yaml of https://git.example/r.git at trunk"
    chosen = ref("git", {"url": "", "repo": "r", "configKey": "inner"}, git=git)
    assert (chosen.scm_type, str(chosen)) == ("gitea", "t.yaml of https://git.example/ops/r at main")
    assert ref("hub", kind="Pipeline").catalog == "tekton-catalog-pipelines"
    assert ref("bundles", bundles={"serviceAccount": "puller"}).service_account == "puller"


@pytest.mark.parametrize(
    ("resolver", "changes", "options", "cause"),
    [
        *((each, {}, {each: {"enabled": False}}, f"the {each} resolver is turned off") for each in GOOD),
        ("git", {"configKey": "absent"}, {}, "configKey"),
        ("git", BY_API | {"org": ""}, {}, '"org" is required'),
        ("git", BY_API | {"scmType": "gitea"}, {}, '"serverURL" is required'),
        ("hub", {}, {"kind": "StepAction"}, '"catalog" is required'),
        ("hub", {"type": "tekton"}, {}, "tektonHubURLs is empty"),
    ],
)
def test_what_the_defaults_cannot_supply(resolver, changes, options, cause):
    with pytest.raises(BadReference, match=cause):
        ref(resolver, changes, **options)


def test_the_default_token_goes_only_to_the_default_host():
    git = {"token": "bot"}
    assert ref("git", BY_API, git=git).password.secret == "bot"
    assert ref("git", BY_API | {"serverURL": "https://other.example"}, git=git).password is None
    assert ref("git", BY_API | {"scmType": "gitlab"}, git=git).password is None
    assert ref("git", git=git).password is None


def test_references_to_one_revision_share_a_pin():
    other = ref("git", {"url": "https://ann:hush@git.example/r/", "pathInRepo": "other.yaml", "revision": "main"})
    assert ref("git").moving_part == other.moving_part != ref("git", {"revision": "v1"}).moving_part
    assert "hush" not in f"{other} {other.moving_part} {other.server}"


@pytest.mark.parametrize(
    ("resolver", "revisions", "other"),
    [
        ("git", [{}, {"revision": COMMIT}, {"revision": "$(params.r)"}], {"pathInRepo": "other.yaml"}),
        ("bundles", [{"bundle": f"r.example:1/b{end}"} for end in ("", ":2", f"@{DIGEST}")], {"bundle": "r.example"}),
        ("http", [{"url": f"https://web.example/{each * 40}/t"} for each in "ab"], {"url": "https://web.example/u"}),
        ("hub", [{}, {"version": ">= 1"}], {"name": "other"}),
    ],
)
def test_pruning_counts_all_revisions_of_a_pipeline_together(resolver, revisions, other):
    def family_with(changes):
        spec = {"pipelineRef": remote(resolver, **GOOD[resolver] | changes)}
        return family(run_view(manifest("PipelineRun", "run", spec, namespace="team")))

    assert len(set(map(family_with, revisions))) == 1
    assert family_with(other) != family_with(revisions[0])


@pytest.mark.parametrize(
    ("resolver", "pinning"),
    [("git", {"revision": COMMIT}), ("bundles", {"bundle": f"r.example/b@{DIGEST}"}), ("http", {"digest": DIGEST})],
)
def test_what_may_be_reused(resolver, pinning):
    modes = ("", "auto", "always", "never")
    assert [may_reuse(ref(resolver, {"cache": mode})) for mode in modes] == [False, False, True, False]
    assert [may_reuse(ref(resolver, pinning | {"cache": mode})) for mode in modes] == [True, True, True, False]
    assert not may_reuse(ref(resolver, pinning, cache={"mode": "never"}))


def test_each_login_has_keys_of_its_own():
    logins = (), (Login("git", "one"),), (Login("git", "two"),)
    assert len({key_of(FetchDefinition("team", "", ref("git")), each) for each in logins}) == 3


def definition(kilobytes):
    return Resolved.from_document(b"1" * (kilobytes << 10), Source("https://web.example", DIGEST))


def test_the_memory_cache_is_bounded_in_bytes_and_forgets_what_may_change():
    cache = MemoryCache(CacheSettings(megabytes=1, ttl="0"))
    for key, kilobytes in ("a", 400), ("b", 400), ("c", 400), ("too large", 2000):
        cache.put(key, definition(kilobytes), lasting=True)
    cache.put("pin", COMMIT, lasting=False)
    assert [key for key in ("a", "b", "c", "too large", "pin") if cache.get(key)] == ["b", "c"]


def test_the_disk_cache_is_bounded_private_and_survives_damage(tmp_path):
    cache = DiskCache(tmp_path / "cache", CacheSettings(megabytes=1))
    for key in "abc":
        cache.put(key, definition(400))
    cache.put("pin", COMMIT)
    assert [cache.get(key) for key in "abc"].count(definition(400)) == 2
    assert (cache.get("pin"), cache.get("pin", not_before=float("inf"))) == (COMMIT, None)
    assert (tmp_path / "cache").stat().st_mode & 0o077 == 0
    (tmp_path / "cache/pin").write_text('"cut sh')
    assert cache.get("pin") is None
