"""From a recipe to a finished output: plan, run, resume and verify."""
