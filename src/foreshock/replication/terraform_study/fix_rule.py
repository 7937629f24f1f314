"""The Terraform study's fix rule: the commit changes Terraform, and its message has a defect keyword."""

import re
from typing import override

from foreshock.fix_detection.classifier import ClassifierInput, FixClassification, FixClassifier

# The study also checks the keyword's syntactic root, but its labels agree best with a match at any position.
# `benchmarks/study_fix_rules.py` compares the alternatives.
_KEYWORD = re.compile(r"\b(?:(?:bug|hot)?fix(?:e[sd]|ing)?|patch(?:e[sd])?|errors?|flaws?)\b", re.I)


def has_defect_keyword(message: str) -> bool:
    """Return whether `message` contains one of the study's keywords."""
    return bool(_KEYWORD.search(message))


class StudyFixClassifier(FixClassifier):
    """Classifies a commit as a fix if it changes a `.tf` file and its message passes `has_defect_keyword`."""

    @override
    def apply_fix_rule(self, inputs: ClassifierInput) -> FixClassification:
        """Classify `inputs.commit` by the study's rule. `inputs.override` replaces only the keyword test."""
        if not any(file.path.endswith(".tf") for file in inputs.files):
            return FixClassification(False, False, "changes no Terraform")
        if inputs.override:
            is_fix, rule = inputs.override.is_fix, inputs.override.rule
        else:
            is_fix = has_defect_keyword(inputs.commit.message)
            rule = "defect keyword" if is_fix else "no defect keyword"
        return FixClassification(is_fix, is_fix, rule, probability=float(is_fix))
