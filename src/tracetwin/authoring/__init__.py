"""The tools with which a person or a coding agent completes a twin: init, show, check and complete."""
