"""`python -m tracetwin` is the `tracetwin` command."""

from tracetwin.cli import main

main()
