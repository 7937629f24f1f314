"""Conversion of Unix timestamps to UTC dates."""

from datetime import UTC, datetime

MAX_TIMESTAMP = datetime(9999, 1, 1, tzinfo=UTC).timestamp()
"""git accepts timestamps beyond the range of `datetime`."""


def to_datetime(timestamp: float) -> datetime:
    """Convert `timestamp`, clamped to the range from 0 to `MAX_TIMESTAMP`, to a UTC datetime."""
    return datetime.fromtimestamp(min(max(timestamp, 0), MAX_TIMESTAMP), UTC)


def format_date(timestamp: float) -> str:
    """Format `timestamp` as an ISO 8601 date in UTC."""
    return to_datetime(timestamp).date().isoformat()
