"""The blog's posts as a program, for programs.py. They are seeded from the recording."""

from tracetwin import Answer, Overrides

app = Overrides()
app.type("posts")


def named_post(call):
    return call.get("posts", id=call.parameters["id"]) or call.reject(404, {})


@app.route("GET /posts", checked=False)
def list_posts(call):
    return Answer(200, call.find("posts", **call.query))


@app.route("GET /posts/{id}")
def read_post(call):
    return Answer(200, named_post(call))


@app.route("POST /posts")
def create_post(call):
    return Answer(201, call.create("posts", call.body))


@app.route("PATCH /posts/{id}")
def update_post(call):
    return Answer(200, call.update(named_post(call), call.body))


@app.route("DELETE /posts/{id}")
def delete_post(call):
    call.delete(named_post(call))
    return Answer(200, {})
