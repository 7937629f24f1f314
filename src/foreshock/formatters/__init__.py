"""Results as text, JSON and the formats of code hosts."""
