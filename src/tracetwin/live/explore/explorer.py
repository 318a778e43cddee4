"""Crawl, and then ask the likeliest questions first, and sooner where the twin refuses or differs."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from hashlib import sha256
from random import Random

from tracetwin.capture.openapi import Described
from tracetwin.live.explore import lessons
from tracetwin.live.explore.binding import Binder
from tracetwin.live.explore.choices import ask_for_choices
from tracetwin.live.explore.crawl import Crawler
from tracetwin.live.explore.deletes import delete_questions
from tracetwin.live.explore.drafts import call_of, is_graphql, starred
from tracetwin.live.explore.endpoints import Endpoint, Example
from tracetwin.live.explore.entities import Inventory
from tracetwin.live.explore.findings import causes_of
from tracetwin.live.explore.guesses import by_analogy, from_description
from tracetwin.live.explore.lists import Lists
from tracetwin.live.explore.members import Members
from tracetwin.live.explore.replay import replay
from tracetwin.live.explore.runs import Run, conduct, tidy
from tracetwin.live.explore.safety import DeclinedError
from tracetwin.live.explore.session import Result, Session, SpentError, if_accepted
from tracetwin.live.explore.settings import try_setting
from tracetwin.live.explore.shrinking import shrink
from tracetwin.live.explore.states import States
from tracetwin.live.explore.trials import Question, Trials
from tracetwin.live.explore.variations import FAULTY, MISSING, ORDINARY
from tracetwin.live.explore.walks import Walker
from tracetwin.live.explore.writing import Writer
from tracetwin.twin.sources import Progress

# Shares of the calls.
_FOR_CRAWLING = 0.35
_FOR_WALKS = 0.13
_FOR_SHRINKING = 0.02

# A reset takes time, but after a write that the twin got wrong, later differences may only follow from it.
_LONGEST_SEQUENCE = 45
_SHORTEST_SEQUENCE = 20
_LONGEST_LESSON = 400  # the learner does best with few resets
_ORDINARY_CALLS = 3  # for the learner, to each write that the twin gets wrong
_MOST_OWN = 12  # entities at a time, where there is no reset
_FIRST = -1  # the rank of an endpoint's first call


class Explorer:
    def __init__(
        self,
        session: Session,
        progress: Progress,
        described: Sequence[Described] = (),
        asked: set[str] | None = None,
    ) -> None:
        """`asked` holds the questions of earlier runs, and gains this one's."""
        self.asked = set() if asked is None else asked
        self.graphql_schema = ""
        self.short_sequences: dict[Result, Result] = {}  # a difference, and the same after fewer writes
        self._session, self._progress, self._described = session, progress, list(described)
        self._writer = Writer(Binder(session, Random(len(self.asked) if session.limits.reset else None)))
        self._crawler, self._trials = Crawler(self._writer.binder), Trials(self._writer)
        self._states, self._walker = States(self._trials), Walker(self._trials)
        self._not_asked: dict[str, Endpoint | None] = {}  # each with the route whose success would void it
        self._pending: list[Question] = []
        self._members = Members(self._trials, self._pending.append)
        self._lists = Lists(self._trials, self._members, self._crawler)
        self._causes: dict[Endpoint, set[str]] = {}
        self._noted = 0  # of the session's results

    @property
    def not_asked(self) -> list[str]:
        reached = {result.endpoint for result in self._session.results if result.accepted}
        return [line for line, endpoint in self._not_asked.items() if endpoint not in reached]

    def first_round(self) -> Iterator[str]:
        """What would be asked, as far as the recording alone can tell."""
        session, guide = self._session, self._session.guide
        seeded = (entity for key, entity in guide.inventory.held.items() if key not in guide.created)
        session.inventory = Inventory(guide.kinds, seeded)
        for example, draft in self._crawler.pending():
            call = call_of(example.endpoint.route, draft)
            if not session.limits.excludes(call.method, call.path):
                yield str(call) if call.method == "GET" else f"{example.endpoint.line} {draft.get('body')}"
        for endpoint in filter(self._may_ask, guide.usable()):
            yield from (f"{endpoint.line}: {question.title}" for question in self._questions(endpoint))

    def run(self) -> Run:
        return conduct(self._writer, self._explore)

    def _explore(self) -> None:
        session, limits = self._session, self._session.limits
        if not self._within(_FOR_CRAWLING if limits.writes else 1, self._crawl):
            self._not_asked["Some reads, for want of calls. --max-calls allows more."] = None
            list(by_analogy(self._members.variations))  # the guessed deletes are needed to tidy up
        if session.client.only_redirected_to:
            return
        if limits.writes and session.teaches:
            self._within(1, self._replay)
        if limits.writes:
            self._within(1, partial(ask_for_choices, session))
        for endpoint in filter(self._may_ask, session.guide.usable()):
            self._pending += self._questions(endpoint)
        self._plan_guesses()
        for_shrinking = _FOR_SHRINKING if limits.reset and not session.teaches else 0
        for_walks = _FOR_WALKS if limits.writes and not session.teaches else 0
        is_finished = self._within(1 - for_walks - for_shrinking, self._ask_pending)
        if for_walks:
            used = session.client.calls / limits.max_calls
            self._within(min(1 - for_shrinking, used + 2 * for_walks), self._walk)
        if for_shrinking:
            self._progress("Shrinking", session.client.calls, limits.max_calls)
            self._within(1, partial(shrink, session, self.short_sequences))
        if not is_finished:
            left = f"{len(self._pending):,} more questions"
            self._not_asked[f"{left}, for want of calls. --max-calls allows more."] = None

    def _within(self, share: float, work: Callable[[], None]) -> bool:
        """Whether the work was finished by the time that this share of the calls was sent."""
        self._session.max_calls = max(1, round(share * self._session.limits.max_calls))
        try:
            work()
        except SpentError:
            return False
        finally:
            self._session.max_calls = self._session.limits.max_calls
        return True

    def _crawl(self) -> None:
        session = self._session
        self._progress("Reading", 0, None)
        self._crawler.run()
        if session.client.only_redirected_to:
            return
        for endpoint in by_analogy(self._members.variations):
            if endpoint.reads:
                self._ask(Question(_FIRST, endpoint, "", partial(self._confirm, endpoint, plans=False)))
        self._crawler.run()
        if session.teaches:
            self._crawler.read_again()

    def _plan_guesses(self) -> None:
        session, guide = self._session, self._session.guide
        if graphql := [endpoint for endpoint in guide.usable() if is_graphql(endpoint.route)]:
            with suppress(DeclinedError, SpentError):
                self._introspect(graphql)
        headers: dict[str, str] = next(
            (example.draft["headers"] for example in guide.examples if "body" in example.draft), {}
        )
        headers = {name: value for name, value in headers.items() if not name.startswith("if-")}
        described = list(from_description(self._members.variations, self._described, headers))
        for endpoint in filter(self._may_ask, guide.endpoints):
            if endpoint.is_confirmed:
                if endpoint.examples and (session.limits.reset or endpoint.effect != "setting"):
                    self._pending += self._members.unsent(endpoint)
            elif endpoint in described or not endpoint.reads:
                # A large description has many routes, and those of known kinds are likelier to be wanted.
                rank: float = ORDINARY if endpoint.kind in guide.kinds.members else FAULTY
                rank -= 0.1 * (endpoint.effect == "create")
                self._pending.append(Question(rank, endpoint, "", partial(self._confirm, endpoint)))

    def _introspect(self, endpoints: list[Endpoint]) -> None:
        import graphql

        from tracetwin.live.explore.introspection import introspect, suggest

        if schema := introspect(self._session, endpoints[0]):
            self.graphql_schema = graphql.print_schema(schema) + "\n"
            self._described += suggest(schema, endpoints)

    def _confirm(self, endpoint: Endpoint, plans: bool = True) -> None:
        """Try a route that is only guessed. If it works, it is asked about like the others."""
        keep = if_accepted if self._session.teaches or not plans else None
        for example in endpoint.examples:
            if result := self._trials.establish(example, keep or (lambda _: True)):
                endpoint.examples, endpoint.is_confirmed = [example], True
                if endpoint.reads and result.shown:
                    endpoint.kind = result.shown[0].key.kind
                    endpoint.is_list = result.sightings[0].pointer.rpartition("/")[2].isdecimal()
                if plans:
                    self._pending += [*self._questions(endpoint), *self._members.unsent(endpoint)]
                return

    def _may_ask(self, endpoint: Endpoint) -> bool:
        return endpoint.reads or self._session.limits.writes

    def _questions(self, endpoint: Endpoint) -> Iterator[Question]:
        trials, session = self._trials, self._session
        if endpoint.effect == "setting" and not session.limits.reset:
            for number, example in enumerate(endpoint.examples[:2]):
                yield Question(
                    ORDINARY, endpoint, f"as recorded, {number + 1}", partial(try_setting, session, example)
                )
            return
        yield from delete_questions(trials, endpoint)
        if session.teaches and not lessons.is_worth_varying(endpoint):
            return
        covered: set[str] = set()
        for example in endpoint.plainest_first:
            slots = {"", *map(starred, example.slots)}
            is_needed = session.teaches or not endpoint.reads
            if is_needed and not slots <= covered and not trials.is_established(example):
                title = f"as recorded, with {', '.join(example.slots)}".removesuffix(", with ")
                yield Question(_FIRST, endpoint, title, partial(self._establish, example))
            covered |= slots
        if not endpoint.reads and endpoint.effect != "delete":
            is_update = endpoint.is_edit and endpoint.effect == "change"
            rank = _FIRST + 0.5 if session.teaches else FAULTY if is_update else MISSING
            yield Question(rank, endpoint, "twice", partial(trials.repeat, endpoint.plainest))
            for number in range(_ORDINARY_CALLS if session.teaches else 0):
                ask = partial(self._where_the_twin_fails, endpoint)
                yield Question(
                    MISSING - 0.1 + 0.5 * number, endpoint, f"with other values, {number + 1}", ask
                )
        yield from self._members.questions(endpoint)
        yield from self._lists.questions(endpoint)
        yield from self._states.questions(endpoint)

    def _establish(self, example: Example) -> None:
        if not self._trials.establish(example):
            line, rejection = example.endpoint.line, self._trials.given_up[example]
            self._not_asked[f"More of {line}, which kept answering {rejection}"] = example.endpoint

    def _where_the_twin_fails(self, endpoint: Endpoint) -> None:
        results = (result for result in self._session.results if result.endpoint is endpoint)
        if any(result.accepted and causes_of(result) for result in results):
            self._walker.ordinary_call(endpoint)

    def _replay(self) -> None:
        for step in replay(self._trials):
            self._progress(
                "Repeating the recording", self._session.client.calls, self._session.limits.max_calls
            )
            self._declining(step)
        tidy(self._writer)

    def _ask_pending(self) -> None:
        asked_of: Counter[Endpoint] = Counter()
        agreed: Counter[str] = Counter()  # in a row, for each family

        def urgency(question: Question) -> float:
            sooner = min(0.5, 0.15 * len(self._causes.get(question.endpoint, ()))) if question.rank > 0 else 0
            later = min(1.5, 0.15 * agreed[question.family]) + asked_of[question.endpoint] / 200
            return question.rank - sooner + later

        while self._pending:
            question = min(self._pending, key=urgency)
            asking = f"{question.endpoint.line} {question.title}"
            name = sha256(asking.encode(errors="replace")).hexdigest()[:8]
            if name not in self.asked or not question.title:
                results = self._ask(question)
                self.asked.add(name)
                asked_of[question.endpoint] += 1
                if question.family and results and not self._session.teaches:
                    agreed[question.family] = (agreed[question.family] + 1) * results[-1].agrees
            self._pending.remove(question)

    def _ask(self, question: Question) -> list[Result]:
        """Gives the results of the calls to the question's own endpoint."""
        self._between_questions(question.endpoint.line)
        first = len(self._session.results)
        self._declining(question.ask)
        return [result for result in self._session.results[first:] if result.endpoint is question.endpoint]

    def _declining(self, work: Callable[[], object]) -> None:
        try:
            work()
        except DeclinedError as error:
            if str(error):
                self._not_asked[str(error)] = error.unless_reached

    def _walk(self) -> None:
        idle = 0
        while idle < 50:
            self._between_questions("Random sequences")
            calls = self._session.client.calls
            self._walker.step({endpoint: 1 + min(3, len(found)) for endpoint, found in self._causes.items()})
            idle = idle + 1 if calls == self._session.client.calls else 0

    def _between_questions(self, stage: str) -> None:
        session = self._session
        for result in session.results[self._noted :]:
            self._causes.setdefault(result.endpoint, set()).update(causes_of(result))
        self._noted = len(session.results)
        found = sum(map(len, self._causes.values()))
        self._progress(f"{stage} ({found} differences)", session.client.calls, session.limits.max_calls)
        longest = _SHORTEST_SEQUENCE if session.has_diverged else _LONGEST_SEQUENCE
        longest = _LONGEST_LESSON if session.teaches else longest
        if len(session.own) - len(session.ownership.stuck) > _MOST_OWN and not session.limits.reset:
            tidy(self._writer)
        elif session.limits.reset and len(session.sequence) >= longest and session.calls_left > 0:
            self._trials.read_back.review()
            session.restart()
