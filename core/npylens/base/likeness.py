"""The words by which look-alikes are asked for. Steps need them without loading the checks."""

LOOK_ALIKES = ("near_duplicate", "near_leak")
DEFAULT_EMBEDDING = "pixels"
MODEL_PREFIX = "hf:"
