"""Ways to the rows that matter: filters, predictions, mask classes and plots."""
