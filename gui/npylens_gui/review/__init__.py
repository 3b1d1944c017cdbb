"""The Similar and Map tabs, and Find similar."""
