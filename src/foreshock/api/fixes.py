"""Summarizes how the fix classifier labeled a history, with a sample for manual review."""

from collections import Counter
from hashlib import sha256

from foreshock.errors import ForeshockError
from foreshock.fix_detection.fix_model import LEARNED_FIX_RULE, load_fix_model
from foreshock.reporting.fix_records import ClassifiedCommit, FixAudit, RuleCount
from foreshock.session.snapshot import HistorySnapshot


def audit_fixes(snapshot: HistorySnapshot, sample: int = 10, seed: int = 0) -> FixAudit:
    """Count the non-merge commits of `snapshot` by rule, and draw `sample` of each class with `seed`."""
    if sample < 0:
        raise ForeshockError(f"the sample size {sample} is negative", "use a sample size of 0 or more")
    statuses = {row.node.id: row.fix_status for _, row in snapshot.history.iterate_commit_rows()}
    # Sorting by a hash keeps the sample stable as the history grows or the rules change.
    commit_ids = sorted(statuses, key=lambda commit_id: sha256(f"{seed} {commit_id}".encode()).digest())
    fix_ids = [commit_id for commit_id in commit_ids if statuses[commit_id].is_fix]
    non_fix_ids = [commit_id for commit_id in commit_ids if not statuses[commit_id].is_fix]
    rule_counts = Counter((status.is_fix, status.rule) for status in statuses.values())
    sampled_commits = []
    for commit in snapshot.repository.objects.read_commits(fix_ids[:sample] + non_fix_ids[:sample]):
        status = statuses[commit.id]
        words = (
            load_fix_model().list_evidence_words(commit.message) if status.rule == LEARNED_FIX_RULE else []
        )
        sampled_commits.append(
            ClassifiedCommit(
                commit.id,
                commit.subject,
                status.is_fix,
                status.fixes_production_code,
                status.rule,
                tuple(words),
            )
        )
    classifier = snapshot.context.mining_config.fix_classifier
    return FixAudit(
        commits=len(commit_ids),
        fixes=len(fix_ids),
        product_fixes=sum(statuses[commit_id].fixes_production_code for commit_id in fix_ids),
        rules=tuple(
            RuleCount(rule, is_fix, count)
            for (is_fix, rule), count in sorted(rule_counts.items(), key=lambda item: (-item[1], item[0]))
        ),
        sample=tuple(sampled_commits),
        warnings=tuple(classifier.list_tracker_warnings(rule for _, rule in rule_counts)),
    )
