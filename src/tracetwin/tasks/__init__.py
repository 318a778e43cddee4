"""Tasks for agents: generating, checking, starting, grading and rolling out."""

from tracetwin.tasks.checking import check
from tracetwin.tasks.combined import combine
from tracetwin.tasks.generation.generator import generate, split
from tracetwin.tasks.generation.growing import grow
from tracetwin.tasks.grading import Grade, grade
from tracetwin.tasks.playing import reference_policy, start
from tracetwin.tasks.task import Task, TaskError, read_tasks, write_tasks

__all__ = [
    "Grade",
    "Task",
    "TaskError",
    "check",
    "combine",
    "generate",
    "grade",
    "grow",
    "read_tasks",
    "reference_policy",
    "split",
    "start",
    "write_tasks",
]
