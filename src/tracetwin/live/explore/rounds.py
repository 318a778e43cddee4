"""Build, ask, and build again, until nothing is left to ask or the calls are spent."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from tracetwin.capture import read_capture, scrub
from tracetwin.core.errors import CaptureError, TracetwinError
from tracetwin.core.messages import Capture
from tracetwin.core.parts import parts_of
from tracetwin.learn.build import learn
from tracetwin.live.client import Client
from tracetwin.live.explore.chart import Chart
from tracetwin.live.explore.documents import put_back
from tracetwin.live.explore.inventing import Inventor
from tracetwin.live.explore.lab import DeclinedError, Lab, Question, SpentError
from tracetwin.live.explore.limits import Exclusion, Limits
from tracetwin.live.explore.queries import query_questions
from tracetwin.live.explore.questions import Plan
from tracetwin.live.explore.site import Site, remove
from tracetwin.live.explore.survey import Survey
from tracetwin.live.har import HarWriter
from tracetwin.twin.model import Model
from tracetwin.twin.sources import Progress
from tracetwin.values import pointers
from tracetwin.values.data import dumps

_SURVEYS = 3
_ROUNDS_OF_DOUBTS = 3
_SHARE_FOR_QUERIES = 0.45  # with the survey, if there are writes to try


@dataclass
class Exploration:
    before: Model
    after: Model | None = None  # from the new recording alone
    calls: int = 0
    kept: int = 0
    halted: str | None = None  # why it ended early
    earlier: Path | None = None  # where the file went that had the output's name
    not_asked: list[str] = field(default_factory=list)
    left_behind: list[str] = field(default_factory=list)

    @property
    def gains(self) -> list[tuple[str, int, int]]:
        before, after = _measures(self.before), _measures(self.after or self.before)
        return [(what, before[what], after[what]) for what in before]


class Explorer:
    def __init__(self, capture: Capture, client: Client, limits: Limits, progress: Progress) -> None:
        self._client, self._limits, self._progress = client, limits, progress
        progress("Learning", 0, None)
        [self._capture] = scrub([capture])
        self._chart = Chart(learn([self._capture]), self._capture.exchanges)
        self._result = Exploration(self._chart.model)
        self._stuck: set[object] = set()  # the entities and documents that tidying has failed on
        self._latest: tuple[tuple[int, int] | None, Model | None] = None, None

    def idle_exclusions(self) -> list[Exclusion]:
        """Those that cover no path that the recording shows or implies, and so may be misspelled."""
        paths = {exchange.call.path for exchange in self._capture.exchanges}
        for name, things in self._chart.recorded_things().items():
            paths.update(thing.path(self._chart.collections[name].item) for thing in things.values())
        return [each for each in self._limits.excluded if not any(map(each.covers, paths))]

    def first_round(self) -> Iterator[str]:
        """What would be asked, as far as the recording alone can tell."""
        lab = Lab(self._client, self._limits, None)
        lab.held = self._chart.recorded_things()
        survey = Survey(lab)
        for route in self._chart.reads:
            for path in survey.paths(self._chart, route):
                if not self._limits.excludes(route.method, path) and (
                    self._limits.writes or route.method == "GET"
                ):
                    yield f"{route.method} {path}"
        yield from (question.title for question in query_questions(lab, self._chart, survey))
        if self._limits.writes:
            plan = Plan(Site(lab, self._chart, survey, Inventor(())))
            yield from (question.title for question in plan.questions())

    def run(self, output: Path) -> Exploration:
        result = self._result
        with HarWriter(output, self._client.origin.url, self._client.echoes) as self._har:
            lab = Lab(self._client, self._limits, self._har)
            self._site = Site(lab, self._chart, Survey(lab), Inventor(()))
            try:
                self._explore()
            except SpentError:
                result.not_asked.append("The rest, for want of calls. --max-calls allows more.")
            except TracetwinError as error:  # the application's, or a file that cannot be written
                result.halted = str(error)
            except KeyboardInterrupt:
                result.halted = "Interrupted."
            finally:
                if result.halted in (None, "Interrupted."):
                    with suppress(TracetwinError, SpentError, KeyboardInterrupt):
                        self._tidy()
        if not result.halted and not self._client.calls:
            result.halted = (
                "There is nothing to ask: every read of the recording is excluded, needs --allow-writes, "
                "or shares its path with other operations, as in GraphQL."
            )
        if not result.halted and (location := self._client.only_redirected_to):
            result.halted = (
                f"Every call was answered with a redirect, the first to {location}, and none is followed. "
                "Give --url the origin that answers, or a credential with --header."
            )
        result.calls, result.kept = self._client.calls, self._har.count
        result.earlier = self._har.earlier if self._har.count else None
        result.not_asked = list(dict.fromkeys(filter(None, result.not_asked)))
        result.left_behind = list(self._left_behind())
        if not result.halted:
            with suppress(KeyboardInterrupt):
                result.after = self._learned()
        return result

    def _explore(self) -> None:
        site, limits = self._site, self._limits
        for _ in range(_SURVEYS):
            self._progress("Reading", self._client.calls, limits.max_calls)
            kept = self._har.count
            site.survey.run(site.chart)
            if self._client.only_redirected_to:
                return
            if self._har.count == kept:
                break
            site.chart = Chart(self._learned(self._capture) or site.chart.model, self._capture.exchanges)
        else:
            site.survey.run(site.chart)
        site.survey.read_again(site.chart)
        site.survey.ask_for_choices(site.chart)
        for question in query_questions(site.lab, site.chart, site.survey):
            if limits.writes and self._client.calls > limits.max_calls * _SHARE_FOR_QUERIES:
                self._result.not_asked.append(f"{question.title}, to leave calls for the writes.")
            else:
                self._ask([question])
        if limits.writes:
            self._try_writes()

    def _try_writes(self) -> None:
        site = self._site
        things = (thing for held in site.lab.held.values() for thing in held.values())
        site.inventor = Inventor(value for thing in things for _, value in pointers.leaves(thing.fields))
        plan = Plan(site)
        questions = plan.questions()
        self._result.not_asked += [
            f"{route.method} {route.template}, which could change what the explorer did not make."
            for route in plan.unasked
        ]
        self._ask(questions)
        asked: set[str] = set()
        for _ in range(_ROUNDS_OF_DOUBTS):
            model = self._learned()
            questions = (
                [each for each in plan.about_doubts(model) if each.title not in asked] if model else []
            )
            if not questions:
                break
            asked.update(question.title for question in questions)
            self._ask(questions)

    def _ask(self, questions: Iterable[Question]) -> None:
        for question in questions:
            self._progress(question.title, self._client.calls, self._limits.max_calls)
            try:
                question.ask()
            except DeclinedError as error:
                self._result.not_asked.append(str(error))
            self._tidy()

    def _tidy(self) -> None:
        """Delete the newest first, since it may refer to the older. Each is tried once."""
        lab = self._site.lab
        lab.tidying = True
        for thing in reversed(list(lab.own)):
            if thing in lab.own and thing not in self._stuck:
                with suppress(DeclinedError):
                    remove(self._site, thing)
                self._stuck.add(thing)
        for path in [each for each in lab.disturbed if each not in self._stuck]:
            with suppress(DeclinedError):
                put_back(lab, path)
            self._stuck.add(path)
        self._stuck &= {*lab.own, *lab.disturbed}
        lab.tidying = False

    def _left_behind(self) -> Iterator[str]:
        lab = self._site.lab
        yield from (thing.path(collection.item) for thing, collection in lab.own.items())
        for path, undo in lab.disturbed.items():
            yield f"changes to {path}, which {undo.method} {dumps(undo.body)} would undo"
        yield from (f"changes to {path}, which a create wrote over" for path in lab.overwritten.values())
        for item in sorted(self._site.lingering):
            yield f"what it made and deleted at {item}, which a read still shows after a delete"
        yield from (f"perhaps {note}" for note in lab.unaccounted)

    def _learned(self, *others: Capture) -> Model | None:
        if self._latest[0] != (self._har.count, len(others)):
            self._progress("Learning", 0, None)
            try:
                model = learn([*scrub([read_capture(self._har.path)]), *others]) if self._har.count else None
            except CaptureError:
                model = None
            except Exception as error:  # a bug in the learner must not hide what was left behind
                model = None
                self._result.not_asked.append(
                    f"What a build would have raised, since it failed with {error!r:.200}."
                )
            self._latest = (self._har.count, len(others)), model
        return self._latest[1]


def _measures(model: Model) -> dict[str, int]:
    served = [each for each in model.verdicts if each.served and model.operations_of[each.tool]]
    operations = [each for each in model.operations if not each.assumption]
    return {
        "entities known": len(model.rows),
        "reads answered from the state": sum(not each.writes for each in served),
        "query parameters understood": sum(len(each.address.query_schema()) for each in operations),
        "writes served": sum(each.writes for each in served),
        "writes withheld": sum(
            each.writes and not each.served and bool(each.ordinals) for each in model.verdicts
        ),
        "rejections learned": sum(getattr(part, "answers", False) for part in parts_of(operations)),
    }
