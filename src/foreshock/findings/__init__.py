"""Findings: facts about a change that a reviewer can verify."""
