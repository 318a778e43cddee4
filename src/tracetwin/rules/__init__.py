"""The rules. One file holds all of one rule; `rulebook` lists them in order."""
