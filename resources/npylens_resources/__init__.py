"""Icons and the sample dataset."""
