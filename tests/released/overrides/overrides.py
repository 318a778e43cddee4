from tracetwin import Answer, Context, Entity, Overrides

overrides = Overrides()


@overrides.field("posts", "title")
def trimmed(post: Entity, call: Context) -> str:
    return str(post["title"]).strip()


@overrides.guard("PATCH /posts/{id}")
def no_negative_views(call: Context) -> Answer | None:
    if call.body.get("views", 0) < 0:
        return Answer(422, {"error": "views must not be negative"})
    return None


@overrides.route("POST /posts/{id}/publish")
def publish(call: Context) -> Answer:
    post = call.get("posts", id=call.parameters["id"])
    if post is None:
        return Answer(404, {})
    call.create("comments", {"body": f"Published on {call.now:%d %B}", "postId": post["id"]})
    return Answer(200, call.update(post, {"draft": False}))


@overrides.route("POST /posts/{id}/copy", body_schema={"type": "object"})
def copy(call: Context) -> Answer:
    post = call.request("GET", f"/posts/{call.parameters['id']}").body
    suffix = (call.body or {}).get("suffix", call.random.randrange(1000))
    sent = {name: value for name, value in post.items() if name != "id"}
    return call.request("POST", "/posts", sent | {"title": f"{post['title']} {suffix}"})


@overrides.route("DELETE /posts/{id}/comments")
def clear_comments(call: Context) -> Answer:
    comments = call.find("comments", postId=call.parameters["id"])
    for comment in comments:
        call.delete(comment)
    return Answer(200, {"deleted": len(comments)})
