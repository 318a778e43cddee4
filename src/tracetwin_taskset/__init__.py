"""tracetwin's taskset, under a name that verifiers can load: it takes no dots in one."""

from tracetwin.adapters.verifiers import TwinTaskset

__all__ = ["TwinTaskset"]
