import pytest

from foreshock.errors import ForeshockError
from foreshock.fleet.repository_specs import parse_repository_specs, read_repository_list
from foreshock.git.command import GitError, GitRunner
from foreshock.git.remotes import FETCHED_REF, Remote
from repo_builder import GitRepoBuilder


def get_fetched_id(repo_builder, clone):
    return repo_builder.run_git(f"--git-dir={clone}", "rev-parse", FETCHED_REF)


@pytest.fixture
def git_calls(monkeypatch):
    """The arguments of each `GitRunner.run` call. git is mocked, so no URL is contacted."""
    calls = []
    monkeypatch.setattr(GitRunner, "run", lambda self, *arguments: calls.append(arguments) or b"abc\tHEAD\n")
    return calls


@pytest.mark.parametrize(
    "url",
    [
        "ext::true",
        "ext::true user@host.invalid:path",
        "fd::3",
        "helper://host.invalid/a",
        "--upload-pack=true:a",
        "-oOption=1@host.invalid:a",
        "ssh://-oOption=1/a",
        "ssh://-oOption=1@host.invalid/a",
        "ssh://%2DoOption/a",
        "git@-oOption=1:a",
        "ssh://`true`/a",
        "https://host.invalid/a\nhost=other.invalid",
        "https://host.invalid/" + "a" * 3000,
    ],
)
def test_unsafe_url_is_rejected_before_git_runs(git_calls, url):
    with pytest.raises(ForeshockError, match="not a clone URL"):
        Remote(url).resolve_tip()
    assert git_calls == []


@pytest.mark.parametrize(
    ("url", "display_url"),
    [
        ("https://host.invalid/a/b.git", "https://host.invalid/a/b.git"),
        ("https://token@host.invalid:8443/a", "https://host.invalid:8443/a"),
        ("https://me:p@ss/w:rd@host.invalid/a", "https://host.invalid/a"),
        ("https://host.invalid/a?private_token=secret", "https://host.invalid/a"),
        ("git@host.invalid:a/b.git", "host.invalid:a/b.git"),
        ("ssh://git@[::1]:22/a", "ssh://[::1]:22/a"),
        ("file:///srv/a@b c", "file:///srv/a@b c"),
    ],
)
def test_valid_url_is_accepted_and_displayed_without_credentials(git_calls, url, display_url):
    assert Remote(url).resolve_tip().id == "abc"
    assert git_calls == [("ls-remote", "--", url, "HEAD")]
    assert Remote(url).display_url == display_url
    assert url not in repr(Remote(url))


def test_password_in_git_stderr_is_redacted(monkeypatch):
    def raise_git_error(self, *arguments):
        raise GitError("ls-remote", f"fatal: bad port 'Open' in {arguments[2]}, or s+same".encode(), 128)

    monkeypatch.setattr(GitRunner, "run", raise_git_error)
    with pytest.raises(ForeshockError, match="bad port") as raised:
        Remote("https://me:Open/s%2Bsame@host.invalid/a").resolve_tip()
    assert not any(fragment in str(raised.value) for fragment in ("Open", "same"))


def test_wrong_or_missing_password_fails_without_prompt(git_server, repo_builder):
    repo_builder.commit("Add")
    git_server.publish_repository(repo_builder)
    for url in (
        git_server.get_url("project", "wrong-password"),
        Remote(git_server.get_url("project")).display_url,
    ):
        with pytest.raises(ForeshockError, match=r"Authentication failed|could not read Username") as raised:
            Remote(url).resolve_tip()
        assert "wrong-password" not in str(raised.value)


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_fetch_handles_force_push_and_stale_lock(tmp_path, object_format):
    repo_builder, clone = GitRepoBuilder(tmp_path / "project", "trunk", object_format), tmp_path / "clone"
    first_id, remote = repo_builder.commit("First"), Remote(repo_builder.path.as_uri())
    repo_builder.commit("Second")
    remote.fetch_tip(remote.resolve_tip(), clone)
    assert get_fetched_id(repo_builder, clone) == repo_builder.get_head()
    repo_builder.run_git("reset", "-q", "--hard", first_id)
    remote.fetch_tip(remote.resolve_tip(), clone)
    assert get_fetched_id(repo_builder, clone) == first_id
    (clone / f"{FETCHED_REF}.lock").touch()
    repo_builder.commit("Third")
    remote.fetch_tip(remote.resolve_tip(), clone)
    assert get_fetched_id(repo_builder, clone) == repo_builder.get_head()


def test_branch_is_matched_by_full_name(repo_builder):
    remote = Remote(repo_builder.path.as_uri())
    with pytest.raises(ForeshockError, match="no default branch"):
        remote.resolve_tip()
    repo_builder.commit("First")
    repo_builder.create_branch("old/stable")
    with pytest.raises(ForeshockError, match="no branch or tag 'stable'"):
        remote.resolve_tip("stable")
    assert remote.resolve_tip("old/stable") == ("refs/heads/old/stable", repo_builder.get_head())


def test_repository_list_deduplicates_by_location_not_base_name(tmp_path):
    list_file = tmp_path / "list.txt"
    lines = [
        "# comment",
        "a/app",
        "",
        " ./a/app/ ",
        "b/app",
        "https://x@h.invalid/app.git",
        "https://y@h.invalid/app",
    ]
    list_file.write_text("\r\n".join(lines), encoding="utf-8-sig")
    specs = parse_repository_specs(read_repository_list(list_file), tmp_path)
    assert [spec.name for spec in specs] == ["a/app", "b/app", "https://h.invalid/app.git"]
    list_file.write_text("a/app", encoding="utf-16")
    with pytest.raises(ForeshockError, match="UTF-8"):
        read_repository_list(list_file)
