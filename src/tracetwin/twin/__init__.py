"""The built artefact, and the file that holds it."""
