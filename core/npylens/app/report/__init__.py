"""A dataset drawn without a display: in a notebook, as a contact sheet, or as an HTML report."""
