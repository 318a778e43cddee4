"""The nodes of a learned twin. They evaluate, describe and serialise, and learn nothing."""
