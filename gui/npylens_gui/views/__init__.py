"""The parts of the window. Each talks to the workspace, and not to the others."""
