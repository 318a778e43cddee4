"""GraphQL is learned by root field, so a document that was never recorded is answered."""

import pytest
from dialogues import Recording, refusal, served

BOOK = "id title pages author { id name }"
LIST_BOOKS = f"query ListBooks {{ books {{ {BOOK} }} }}"
GET_BOOK = f"query GetBook($id: ID!) {{ book(id: $id) {{ {BOOK} }} }}"
ADD_BOOK = f"mutation AddBook($input: NewBook!) {{ addBook(input: $input) {{ {BOOK} }} }}"
RETITLE = (
    "mutation Retitle($book: ID!, $to: String!) { renamed: retitle(id: $book, title: $to) { id title } }"
)
AUTHORS = {
    "1": {"id": "1", "name": "Ines Valk", "town": "Wick"},
    "2": {"id": "2", "name": "Omar Haddad", "town": "Oban"},
}


def library():
    app, books = Recording(), {}

    def ask(query, data, variables=None, **beside):
        sent = {"query": query} | ({"variables": variables} if variables else {})
        app.add("POST /graphql", sent, {"data": data, **beside})

    def shelve(id, title, pages, author):
        by = {"id": author, "name": AUTHORS[author]["name"]}
        books[id] = {"id": id, "title": title, "pages": pages, "author": by}

    def look(id):
        ask(GET_BOOK, {"book": books.get(id)}, {"id": id})
        ask(LIST_BOOKS, {"books": [*books.values()]})

    for row in (("11", "Tides", 90, "1"), ("12", "Gulls", 140, "2"), ("13", "Knots", 60, "1")):
        shelve(*row)
    both = "query Start { people: authors { id name town } books { id title } }"
    titles = [{"id": book["id"], "title": book["title"]} for book in books.values()]
    ask(both, {"people": [*AUTHORS.values()], "books": titles})
    for id in ("11", "12", "99"):
        look(id)
    for id, title, pages, author in (("14", "Reefs", 75, "2"), ("15", "Buoys", 31, "1")):
        shelve(id, title, pages, author)
        ask(ADD_BOOK, {"addBook": books[id]}, {"input": {"title": title, "pages": pages, "authorId": author}})
        look(id)
    for id, title in (("11", "Spring tides"), ("14", "Coral reefs")):
        books[id]["title"] = title
        ask(RETITLE, {"renamed": {"id": id, "title": title}}, {"book": id, "to": title})
        look(id)
    error = {"message": "No such book", "locations": [{"line": 1, "column": 46}], "path": ["renamed"]}
    ask(RETITLE, {"renamed": None}, {"book": "99", "to": "Fog"}, errors=[error])
    return app


@pytest.fixture
def twin(twin_from):
    return twin_from(library())


def ask(twin, query, **variables):
    return twin.post("/graphql", {"query": query, "variables": variables})


def test_a_new_selection_follows_references(twin):
    answer = ask(twin, '{ book(id: "13") { pages author { town } } }')
    assert served(answer) == {"data": {"book": {"pages": 60, "author": {"town": "Wick"}}}}


def test_aliases_fragments_and_directives_shape_the_answer(twin):
    query = """
        query ($which: ID = "12", $long: Boolean!) {
          it: book(id: $which) { ...Cover pages @include(if: $long) }
        }
        fragment Cover on Book { heading: title }
    """
    assert served(ask(twin, query, long=False)) == {"data": {"it": {"heading": "Gulls"}}}
    assert served(ask(twin, query, long=True)) == {"data": {"it": {"heading": "Gulls", "pages": 140}}}


def test_several_root_fields_run_in_turn(twin):
    made = 'new: addBook(input: {title: "Fog", pages: 12, authorId: "2"}) { id author { name } }'
    answer = ask(twin, f'mutation {{ {made} retitle(id: "14", title: "Mist") {{ title pages }} }}')
    new, retitled = {"id": "14", "author": {"name": "Omar Haddad"}}, {"title": "Mist", "pages": 12}
    assert served(answer) == {"data": {"new": new, "retitle": retitled}}


def test_a_document_is_refused_whole_if_one_field_is(twin):
    answer = ask(twin, 'mutation { retitle(id: "11", title: "Ebb") { id } burn(id: "12") }')
    assert refusal(answer) == "no-route"
    assert served(ask(twin, '{ book(id: "11") { title } }'))["data"]["book"] == {"title": "Tides"}


@pytest.mark.parametrize(
    ("query", "code"),
    [
        ('{ book(id: "11") { isbn } }', "unknown-value"),
        ('{ book(id: "11") { title(language: "nl") } }', "unknown-value"),
        ('{ book(id: "11") { title { text } } }', "body-not-accepted"),
        ('{ book(id: "11") { author } }', "body-not-accepted"),
        ("{ book(id: $undeclared) { title } }", "body-not-accepted"),
        ('{ book(id: "11") { ...Loop } } fragment Loop on Book { ...Loop }', "body-not-accepted"),
    ],
)
def test_what_no_recording_shows_is_refused(twin, query, code):
    assert refusal(ask(twin, query)) == code


def test_an_error_names_the_place_in_the_document_that_was_sent(twin):
    body = ask(twin, 'mutation {\n  lost: retitle(id: "77", title: "Ebb") { id } }').body
    error = {"message": "No such book", "locations": [{"line": 2, "column": 3}], "path": ["lost"]}
    assert body == {"data": {"lost": None}, "errors": [error]}


def test_each_root_field_is_one_tool(twin):
    names = ["add_book", "get_book", "list_books", "mutation_retitle", "query_authors"]
    assert sorted(tool.name for tool in twin.episode.tools) == [f"post_graphql_{name}" for name in names]
    answer = twin.episode.call(
        "post_graphql_mutation_retitle", {"body": {"variables": {"id": "12", "title": "Terns"}}}
    )
    assert served(answer) == {"data": {"retitle": {"id": "12", "title": "Terns"}}}


def test_the_name_of_every_recorded_document_still_works_as_a_tool(twin):
    answer = twin.episode.call("post_graphql_retitle", {"body": {"variables": {"book": "12", "to": "Terns"}}})
    assert served(answer) == {"data": {"renamed": {"id": "12", "title": "Terns"}}}
    assert served(twin.episode.call("post_graphql_start"))["data"]["books"][1] == {
        "id": "12",
        "title": "Terns",
    }


def test_a_field_that_no_rule_explains_costs_only_the_selections_that_ask_for_it(twin_from):
    app, shelves = Recording(), [{"id": "1", "name": "Maps", "mark": "q7"}]
    for id, name, mark in (("2", "Charts", "b40"), ("3", "Logs", "zz"), (None, None, None)):
        app.add("POST /graphql", {"query": "{ shelves { id name mark } }"}, {"data": {"shelves": shelves}})
        if id:
            shelves.append({"id": id, "name": name, "mark": mark})
            query = f'mutation {{ addShelf(name: "{name}") {{ id name mark }} }}'
            app.add("POST /graphql", {"query": query}, {"data": {"addShelf": shelves[-1]}})
    twin = twin_from(app)
    assert refusal(ask(twin, 'mutation { addShelf(name: "Tides") { id mark } }')) == "unknown-value"
    answer = ask(twin, 'mutation { addShelf(name: "Tides") { id name } }')
    assert served(answer) == {"data": {"addShelf": {"id": "2", "name": "Tides"}}}


def shelves():
    app = Recording()
    books = [
        {"id": id, "title": title, "pages": pages}
        for id, title, pages in (("11", "Tides", 90), ("12", "Gulls", 140), ("13", "Knots", 60))
    ]
    query = "{ shelfList { ...Label books { id title pages } } } fragment Label on Shelf { id name }"
    app.add("POST /graphql", {"query": "{ books { id title pages } }"}, {"data": {"books": books}})
    app.add(
        "POST /graphql",
        {"query": query},
        {"data": {"shelfList": [{"id": "1", "name": "Sea", "books": books}]}},
    )
    return app


def test_a_fragment_gives_the_name_of_its_type(twin_from):
    twin = twin_from(shelves())
    assert served(ask(twin, "{ shelfList { __typename } }"))["data"] == {
        "shelfList": [{"__typename": "Shelf"}]
    }
    assert refusal(ask(twin, "{ books { __typename } }")) == "unknown-value"


def test_the_usual_arguments_of_a_nested_list_are_inferred(twin_from):
    query = "{ shelfList { books(orderBy: pages_DESC, first: 2) { title } } }"
    assert refusal(ask(twin_from(shelves()), query)) == "query-not-accepted"
    twin = twin_from(shelves(), infer=True)
    assert ask(twin, query).body["data"] == {
        "shelfList": [{"books": [{"title": "Gulls"}, {"title": "Tides"}]}]
    }
    assert refusal(ask(twin, "{ shelfList { books(near: 3) { title } } }")) == "query-not-accepted"


def test_an_entity_that_only_stood_inside_another_is_known_by_itself(twin_from):
    app, one = Recording(), "query One($id: ID!) { book(id: $id) { id title } }"
    books = [{"id": "11", "title": "Tides"}, {"id": "12", "title": "Gulls"}]
    app.add("POST /graphql", {"query": one, "variables": {"id": "11"}}, {"data": {"book": books[0]}})
    shelves = {"shelves": [{"id": "1", "books": books}]}
    app.add("POST /graphql", {"query": "{ shelves { id books { id title } } }"}, {"data": shelves})
    twin = twin_from(app)
    assert served(ask(twin, one, id="12")) == {"data": {"book": books[1]}}
    assert served(ask(twin, "{ shelves { books { title } } }"))["data"]["shelves"][0]["books"][1] == {
        "title": "Gulls"
    }


def test_a_missing_entity_whose_answer_was_never_shown_gets_no_404(twin_from):
    app = Recording()
    authors = "query All { authors { id name } }"
    app.add("POST /graphql", {"query": authors}, {"data": {"authors": [*AUTHORS.values()]}})
    for id, author in AUTHORS.items():
        sent = {"query": "query One($id: ID!) { author(id: $id) { id name } }", "variables": {"id": id}}
        app.add("POST /graphql", sent, {"data": {"author": author}})
    answer = ask(twin_from(app), '{ author(id: "9") { name } }')
    assert (refusal(answer), answer.status) == ("missing-entity", 501)
