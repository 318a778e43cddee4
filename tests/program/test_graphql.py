import pytest
from dialogues import Recording
from graphql import GraphQLError

from tracetwin import Answer, Overrides, OverridesError
from tracetwin.api import Twin

SCHEMA = """
type Query { crews: [Crew!]!  crew(id: ID!): Crew  weather: String }
type Mutation { "Sign a sailor on." signOn(crew: ID!, name: String!, rank: Rank = HAND): Sailor }
enum Rank { HAND MATE }
type Crew { id: ID!  name: String!  motto: String  sailors: [Sailor!]! }
type Sailor { id: ID!  name: String!  rank: Rank! }
"""


@pytest.fixture
def episode():
    return crews()


def crews(on_errors=None):
    app = Overrides()
    app.type("crews", seed=[{"id": 1, "name": "Tern"}])
    app.type("sailors", references={"crew": "crews"}, seed=[])
    api = app.graphql("POST /graphql", SCHEMA)
    if on_errors:
        api.on_errors(on_errors)
    api.resolver("Query.crews")(lambda call: call.find("crews"))
    api.resolver("Query.crew")(lambda call, id: call.get("crews", id=int(id)))
    api.resolver("Crew.sailors")(lambda call, crew: call.find("sailors", crew=crew["id"]))

    @api.resolver("Mutation.signOn")
    def sign_on(call, crew, name, rank):
        sailor = call.create("sailors", {"crew": crew, "name": name, "rank": rank})
        if not call.get("crews", id=crew):
            raise GraphQLError("No such crew")
        return sailor

    recording = Recording()
    recording.add("POST /graphql", {"query": "{ crews { name } }"}, {"data": {"crews": [{"name": "Tern"}]}})
    return Twin(recording.learn()).episode(overrides=app)


def ask(episode, query):
    return episode.request("POST", "/graphql", {"query": query})


def test_any_selection_is_answered(episode):
    ask(episode, 'mutation { signOn(crew: 1, name: "Ada") { id } }')
    answer = ask(
        episode, "{ ours: crew(id: 1) { ...F } crews { id } } fragment F on Crew { sailors { name rank } }"
    )
    sailors = [{"name": "Ada", "rank": "HAND"}]
    assert answer.body == {"data": {"ours": {"sailors": sailors}, "crews": [{"id": "1"}]}}


def test_each_resolved_root_field_is_a_tool(episode):
    tools = {tool.name: tool for tool in episode.tools}
    assert sorted(tool.read_only for tool in tools.values()) == [False, True, True]
    assert tools["post_graphql_mutation_sign_on"].description == "Sign a sailor on."
    answer = episode.call(
        "post_graphql_mutation_sign_on", {"body": {"variables": {"crew": "1", "name": "Bo"}}}
    )
    assert answer.body == {"data": {"signOn": {"id": "1", "name": "Bo", "rank": "HAND"}}}


def test_a_field_that_fails_changes_nothing(episode):
    answer = ask(episode, 'mutation { signOn(crew: 9, name: "Ada") { id } }')
    assert (answer.body["errors"][0]["message"], episode.diff()) == ("No such crew", [])


@pytest.mark.parametrize("query", ["{ weather }", "{ crews { motto } }", "{ crews { flag } }", "{ crews", 7])
def test_what_the_program_does_not_know_is_refused_and_not_null_or_an_error(episode, query):
    assert ask(episode, query).status == 501


def test_a_program_words_the_errors():
    episode = crews(
        lambda call, result: Answer(200 if "data" in result else 400, result["errors"][0]["message"])
    )
    assert ask(episode, 'mutation { signOn(crew: 9, name: "Ada") { id } }').body == "No such crew"
    assert ask(episode, "{ crews { flag } }").status == 400
    assert episode.request("POST", "/graphql", {}).status == 400
    assert ask(episode, "query ($id: ID!) { crew(id: $id) { id } }").status == 400


def test_a_plain_handler_of_the_path_takes_operations_that_were_never_recorded():
    recording, app = Recording(), Overrides()
    recording.add("POST /graphql", {"query": "{ crews { name } }"}, {"data": {"crews": []}})
    app.route("POST /graphql")(lambda call: Answer(200, {"data": {"crews": []}}))
    assert ask(Twin(recording.learn()).episode(overrides=app), "{ other }").source == "override"


def test_a_bug_in_a_resolver_names_its_line(episode):
    answer = ask(episode, '{ crew(id: "x") { id } }')
    assert answer.status == 500
    assert "test_graphql.py, line" in answer.refusal.message and "ValueError" in answer.refusal.message


def test_a_bad_schema_or_field_is_explained():
    with pytest.raises(OverridesError, match="schema cannot be used"):
        Overrides().graphql("POST /graphql", "type Query { a: Nope }")
    with pytest.raises(OverridesError, match="no field"):
        Overrides().graphql("POST /graphql", SCHEMA).resolver("Query.nope")
