"""Ranks look-alikes, doubtful labels and outliers by one embedding of each row."""
