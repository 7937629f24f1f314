"""Parses the messages that forges, merge bots and git generate for merge and squash commits."""

import re
from functools import lru_cache
from typing import NamedTuple

# Each pattern matches the generated text at the start of a message. Without the group `title`, the title is
# the first line after the match.
_MESSAGE_TEMPLATES = (
    # Gitea and Forgejo
    r"Merge pull request '(?P<title>.+)' \([#!]\d+\) from (?P<branch>\S+).*",
    # GitHub, Prow, Mergify, old Bitbucket Data Center and Azure DevOps
    r"Merge pull request #?\d+ (?:in \S+ )?from (?P<branch>\S+).*(?:\s+Automatic merge from submit-queue.*)?",
    # Azure DevOps and Bitbucket Data Center
    r"(?:Merged PR |Pull request #)\d+: (?P<title>.+)(?:\s+Merge in \S+ from (?P<branch>\S+).*)?",
    # Bitbucket Cloud
    r"Merged in (?P<branch>\S+) \(pull request #\d+\)",
    # homu
    r"(?:Auto|Rollup) merge of #\d+ [-:] (?P<branch>[^\s,]+).*",
    # bors
    r"Merge(?: #\d+)+\s+\d+: (?P<title>.+?)(?: r=\S* a=\S*)?$",
    r"\[Merged by Bors\] - (?P<title>.+)",
    r"Merge (?:pull request |PR )?\S*#\d+: (?P<title>.+)",
    # Gerrit and Zuul
    r'Merge "(?P<title>.+)"(?: into \S+)?$',
    # GitLab
    r"Merge branch '(?P<branch>[^'\n]+)' into '.*",
    # git, whose message has no title
    r"Merged? (?:remote-tracking )?branch '?(?P<branch>[^'\s]+)(?P<title>).*",
    # `git merge --squash` of a single commit
    r"Squashed commit of the following:\s+commit \w+\n(?![\s\S]*\ncommit )(?:\w+: .*\n)++",
)
_MESSAGE_PATTERNS = [re.compile(template, re.M) for template in _MESSAGE_TEMPLATES]
_GENERATED_PREFIXES = ("Merge", "Pull request #", "Auto merge", "Rollup merge", "[Merged", "Squashed commit")
_GENERATED_LINE = re.compile(r"See merge request |Approved-by:|#? ?Conflicts:")
_FIX_BRANCH = re.compile(r"(?:^|[/:])(?:(?:hot|bug)?fix(?:es)?(?:[-_/]|$)|bugs?/)", re.I)


class PullRequest(NamedTuple):
    """What a merge or squash commit's message says about its pull request. A missing part is empty."""

    title: str
    branch: str
    description: str

    @property
    def subject(self) -> str:
        """The title, prefixed with `fix:` if only the branch name declares a fix.

        Without a title, the words in the name of a fix branch replace it.
        """
        match = _FIX_BRANCH.search(self.branch)
        if not match or "fix" in self.title.lower():
            return self.title
        return f"fix: {self.title or re.sub('[-_/]', ' ', self.branch[match.end() :])}"


@lru_cache(maxsize=64)
def parse_pull_request(message: str, is_merge: bool) -> PullRequest | None:
    """Return the pull request that `message` describes, or None if it has no known format.

    If `is_merge` is true, a subject that does not start with "Merge" is the title itself.
    """
    text = message.replace("\r\n", "\n").strip()
    for pattern in _MESSAGE_PATTERNS if text.startswith(_GENERATED_PREFIXES) else ():
        if match := pattern.match(text):
            groups, description = match.groupdict(), text[match.end() :].strip()
            title = groups.get("title")
            if title is None and not _GENERATED_LINE.match(description):
                title, _, description = description.partition("\n")
            return PullRequest((title or "").strip(), groups.get("branch") or "", description.strip())
    if not is_merge:
        return None
    subject, _, description = text.partition("\n")
    if subject.lower().startswith("merg"):
        return PullRequest("", "", text)
    return PullRequest(subject, "", description.strip())


def unwrap_squash_message(message: str) -> str:
    """Return a non-merge commit's `message`, with a generated subject replaced by the title."""
    pull_request = parse_pull_request(message, is_merge=False)
    if pull_request and pull_request.subject:
        return f"{pull_request.subject}\n\n{pull_request.description}"
    return message
