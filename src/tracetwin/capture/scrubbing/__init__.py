"""Replacing secrets with stand-ins.

A value is a secret by its name (`names`), by its format (`patterns`), or because a header or a cookie carried
it (`credentials`), unless the capture shows it to be an id or a cursor (`public`). The `scrubber` first finds
the secrets of every exchange and then rewrites them, so that a secret is also replaced where it stood before
anything gave it away (`known`).
"""
