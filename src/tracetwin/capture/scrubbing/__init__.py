"""Replacing secrets with stand-ins.

A value is suspected for its name (`names`) or for what stands around it (`surroundings`), and how it `looks`
settles the matter. It is also a secret by its format (`patterns`), or because a header or a cookie carried it
(`credentials`), unless the capture shows it to be an id or a cursor (`public`). The `scrubber` first finds
the secrets of every exchange and then rewrites them, so that a secret is also replaced where it stood before
anything gave it away (`known`). What looks random and was `kept` is listed for a person to judge.
"""
