# Model-written, by a coding agent that saw only this folder.
"""A twin of Gitea's API (1.25): repositories, topics, labels, milestones, issues, comments and settings."""

import re
from datetime import UTC, datetime
from urllib.parse import quote, urlencode

from tracetwin import Answer, Overrides

app = Overrides()
app.type("users")
app.type(
    "repos",
    references={"owner_id": "users", "/collaborators/*": "users"},
    ungraded=["last_number", "updated_at"],
)
app.type("redirects", references={"repo_id": "repos"}, seed=[], graded=False)  # former names of repositories
app.type("labels", references={"repo_id": "repos"})
app.type("milestones", references={"repo_id": "repos"}, ungraded=["updated_at"])
app.type(
    "issues",
    references={
        "repo_id": "repos",
        "user_id": "users",
        "milestone_id": "milestones",
        "/labels/*": "labels",
        "/assignees/*": "users",
    },
    ungraded=["updated_at"],
)
app.type("comments", references={"issue_id": "issues", "user_id": "users"}, ungraded=["updated_at"])
app.type(
    "events", references={"issue_id": "issues"}, graded=False
)  # timeline entries; they share the comments' ids
for _name, _start in {"repos": 6, "labels": 9, "milestones": 7, "issues": 11, "comments": 38}.items():
    app.counter(_name, start=_start)

ORIGIN = "http://127.0.0.1:3041"
API = ORIGIN + "/api/v1"
SWAGGER = ORIGIN + "/api/swagger"
JSON = "application/json;charset=utf-8"
EPOCH, NEVER = "1970-01-01T00:00:00Z", "0001-01-01T00:00:00Z"
ME = 1
R = "/api/v1/repos/{owner}/{repo}"
S, B, N = {"type": "string"}, {"type": "boolean"}, {"type": "integer"}
T = {"type": "string", "format": "date-time"}
STRINGS, INTEGERS = {"type": "array", "items": S}, {"type": "array", "items": N}
PAGING = {"page": N, "limit": N}
PERIOD = {"since": T, "before": T}
STATE = {"type": "string", "enum": ["open", "closed"]}
STATES = {"type": "string", "enum": ["open", "closed", "all"]}


def obj(*required, **properties):
    return {"type": "object", "properties": properties} | ({"required": list(required)} if required else {})


# Answers, input and paging


def ok(body, status=200, headers=None):
    return Answer(status, body, JSON, headers or {})


def fail(call, status, message):
    call.reject(status, {"message": message, "url": SWAGGER}, JSON)


def missing(call, error=None, message="not found"):
    call.reject(404, {"errors": [error] if error else None, "message": message, "url": SWAGGER}, JSON)


def stamp(moment):
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def now(call):
    return stamp(call.now)


def parse_time(text):
    if re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)", text):
        try:
            moment = datetime.fromisoformat(re.sub(r"\.\d+", "", text).replace("Z", "+00:00"))
            stamp(moment)
            return moment
        except (ValueError, OverflowError):
            pass
    return None


def time_error(text):
    rest = text
    for pattern, part in (
        (r"\d{4}", "2006"),
        ("-", "-"),
        (r"\d\d", "01"),
        ("-", "-"),
        (r"\d\d", "02"),
        ("T", "T"),
        (r"\d\d", "15"),
        (":", ":"),
        (r"\d\d", "04"),
        (":", ":"),
        (r"\d\d(\.\d+)?", "05"),
        (r"Z|[+-]\d\d:\d\d", "Z07:00"),
    ):
        found = re.match(pattern, rest)
        if not found:
            return f'parsing time "{text}" as "2006-01-02T15:04:05Z07:00": cannot parse "{rest}" as "{part}"'
        rest = rest[found.end() :]
    if rest:
        return f'parsing time "{text}": extra text: "{rest}"'
    part = "month" if not 1 <= int(text[5:7]) <= 12 else "hour" if int(text[11:13]) > 23 else "day"
    return f'parsing time "{text}": {part} out of range'


def deadline(moment):
    return None if moment is None or moment.year == 1 or stamp(moment) == EPOCH else stamp(moment)


def end_of_day(moment, utc=False):
    if not deadline(moment):
        return None
    return stamp(moment.replace(hour=23, minute=59, second=59, tzinfo=UTC if utc else moment.tzinfo))


def integer(text):
    return int(text) if re.fullmatch(r"[+-]?[0-9]{1,18}", str(text)) else None


def go_name(key):
    return "".join(part.title() for part in key.split("_"))


def decode(call, value, schema, where):
    kind = schema.get("type")
    if not isinstance(kind, str):
        return value
    if value is None:
        return {"string": "", "integer": 0}.get(kind)
    if (
        type(value)
        is not {"string": str, "boolean": bool, "integer": int, "array": list, "object": dict}[kind]
    ):
        got = {str: "string", bool: "bool", list: "array", dict: "object"}.get(type(value), "number")
        want = {"boolean": "bool", "integer": "int64", "array": "slice", "object": "struct"}.get(kind, kind)
        fail(call, 422, f"[]: json: cannot unmarshal {got} into Go struct field {where} of type {want}")
    if kind == "array":
        return [decode(call, item, schema["items"], where) for item in value]
    if kind == "object":
        known = schema["properties"]
        return {
            key.lower(): decode(call, item, known[key.lower()], f"{where}.{go_name(key)}")
            for key, item in value.items()
            if key.lower() in known and item is not None
        }
    if schema.get("format") == "date-time":
        return parse_time(value) or fail(call, 422, "[]: " + time_error(value))
    return value


def bind(call, schema, struct):
    """Read a body as Gitea does: unknown members and nulls are dropped, and a required member may not be empty."""
    kind = call.headers.get("content-type") or ""
    if "form" in kind:
        call.refuse("Only JSON bodies are modelled.")
    if kind and "json" not in kind:
        fail(call, 422, "[]: Unsupported Content-Type")
    form = decode(call, {} if call.body in (None, "") else call.body, schema, struct)
    for key in schema.get("required", ()):
        if not form.get(key):
            fail(call, 422, f"[{go_name(key)}]: Required")
    return form


def unsure_beyond(call, form, **limits):
    for key, limit in limits.items():
        if len(form.get(key, "")) > limit:
            call.refuse(f"Whether an edit may make {key} longer than {limit} characters is not known.")


def arg(call, name):
    values = call.query_values(name)
    return str(values[0]) if values else ""


def flag(call, name):
    return arg(call, name).lower() in ("1", "t", "true", "on")


def period(call):
    """A test of updated_at against `since` and `before`."""
    bounds = {}
    for name in ("before", "since"):
        if text := arg(call, name).strip():
            bounds[name] = deadline(parse_time(text) or fail(call, 422, time_error(text)))
    since, before = bounds.get("since"), bounds.get("before")
    return lambda e: (not since or e["updated_at"] >= since) and (not before or e["updated_at"] <= before)


def paged(call, items, link=None):
    """One page and its headers. Lists without a link header are paged only when `page` is given."""
    page, size = integer(arg(call, "page")) or 0, integer(arg(call, "limit")) or 0
    size = min(size, 50) if size > 0 else 30
    headers = {"x-total-count": str(len(items))}
    if link:
        page = max(page, 1)
        last = max(-(-len(items) // size), 1)
        at = min(page, last)
        links = [("next", at + 1), ("last", last)] * (at < last) + [("first", 1), ("prev", at - 1)] * (at > 1)
        query = {name: call.query_values(name) for name in call.query}
        if links:
            headers["link"] = ",".join(
                f'<{API}{link}?{urlencode(sorted((query | {"page": [n]}).items()), doseq=True)}>; rel="{rel}"'
                for rel, n in links
            )
    return (items[(page - 1) * size : page * size] if page > 0 else items), headers


def like(needle, text):
    """SQL's LIKE on a part of the text."""
    pattern = "".join({"%": ".*", "_": "."}.get(c) or re.escape(c) for c in needle)
    return bool(re.search(pattern, text, re.I | re.S))


# Users


def user_named(call, name):
    return next((u for u in call.find("users") if u["login"] == name.lower()), None)


def no_user(name):
    return f"user does not exist [uid: 0, name: {name}]"


def show_user(call, user_id, view="public"):
    """`full` is the administrator's view, `owner` a signed-in user's, and `public` hides the address."""
    u = call.get("users", id=user_id)
    full = view == "full"
    return {
        "id": u["id"],
        "login": u["login"],
        "login_name": "",
        "source_id": 0,
        "full_name": u["full_name"],
        "email": u["email"]
        if full or (view == "owner" and not u["hide_email"])
        else u["login"] + "@noreply.localhost",
        "avatar_url": f"{ORIGIN}/avatars/{u['avatar']}",
        "html_url": f"{ORIGIN}/{u['login']}",
        "language": u["language"] if full else "",
        "is_admin": full and u["is_admin"],
        "last_login": EPOCH if full else NEVER,
        "created": u["created"],
        "restricted": False,
        "active": full,
        "prohibit_login": False,
        "location": u["location"],
        "website": u["website"],
        "description": u["description"],
        "visibility": "public",
        "followers_count": 0,
        "following_count": 0,
        "starred_repos_count": 0,
        "username": u["login"],
    }


SETTINGS = obj(
    full_name=S,
    website=S,
    description=S,
    location=S,
    language=S,
    theme=S,
    diff_view_style=S,
    hide_email=B,
    hide_activity=B,
)


@app.route("GET /api/v1/user")
def get_me(call):
    """Get the authenticated user."""
    return ok(show_user(call, ME, "full"))


def path_user(call, name):
    return user_named(call, name) or missing(
        call, f"user redirect does not exist [name: {name.lower()}]", "GetUserByName"
    )


@app.route("GET /api/v1/users/{username}")
def get_user(call):
    """Get a user."""
    if call.parameters["username"] == "search":
        call.refuse("The search for users is not modelled.")
    return ok(show_user(call, path_user(call, call.parameters["username"])["id"], "full"))


@app.route("GET /api/v1/user/settings")
def get_settings(call):
    """Get the user's settings."""
    me = call.get("users", id=ME)
    return ok({key: me[key] for key in SETTINGS["properties"]})


@app.route("PATCH /api/v1/user/settings", body_schema=SETTINGS)
def edit_settings(call):
    """Update the user's settings."""
    form = bind(call, SETTINGS, "UserSettingsOptions")
    if form.get("website") and not is_url(form["website"]):
        fail(call, 422, "[Website]: Url")
    unsure_beyond(call, form, full_name=100, website=255, description=255, location=50)
    call.update(call.get("users", id=ME), form)
    return get_settings(call)


def is_url(text):
    return bool(re.fullmatch(r"https?://[^\s/]+(/.*)?", text, re.I))


# Repositories

TRACKER = {
    "enable_time_tracker": True,
    "allow_only_contributors_to_track_time": True,
    "enable_issue_dependencies": True,
}
PULLS = {
    "ignore_whitespace_conflicts": False,
    "allow_merge_commits": True,
    "allow_rebase": True,
    "allow_rebase_explicit": True,
    "allow_squash_merge": True,
    "allow_fast_forward_only_merge": True,
    "allow_rebase_update": True,
    "allow_manual_merge": False,
    "autodetect_manual_merge": False,
    "default_delete_branch_after_merge": False,
    "default_merge_style": "merge",
    "default_allow_maintainer_edit": False,
}
UNITS = (
    "has_code",
    "has_issues",
    "has_wiki",
    "has_pull_requests",
    "has_projects",
    "has_releases",
    "has_packages",
)
DEFAULT_LABELS = (
    ("bug", "ee0701", "Something is not working"),
    ("duplicate", "cccccc", "This issue or pull request already exists"),
    ("enhancement", "84b6eb", "New feature"),
    ("help wanted", "128a0c", "Need some help"),
    ("invalid", "e6e6e6", "Something is wrong"),
    ("question", "cc317c", "More information is needed"),
    ("wontfix", "ffffff", "This won't be fixed"),
)


def owner_of(call, repo):
    return call.get("users", id=repo["owner_id"])["login"]


def full_name(call, repo):
    return f"{owner_of(call, repo)}/{repo['name']}"


def repo_named(call, owner_id, name):
    return next((r for r in call.find("repos", owner_id=owner_id) if r["name"].lower() == name.lower()), None)


def the_repo(call, tail=None):
    """The repository in the path. `tail` is the rest of the path, for the redirect from a former name."""
    owner, name = path_user(call, call.parameters["owner"]), call.parameters["repo"]
    if repo := repo_named(call, owner["id"], name):
        return repo
    moved = owner["id"] == ME and call.get("redirects", name=name.lower())
    if not moved:
        missing(call)
    if tail is None:
        call.refuse("The repository was renamed, and Gitea redirects from its former name: use the new one.")
    to = f"/api/v1/repos/{full_name(call, call.get('repos', id=moved['repo_id']))}{tail}"
    call.reject(
        301, f'<a href="{to}">Moved Permanently</a>.\n\n', "text/html; charset=utf-8", {"location": to}
    )


def tracker_repo(call):
    repo = the_repo(call)
    if not repo["has_issues"] and not repo["has_pull_requests"]:
        missing(call)
    return repo


def not_archived(call, repo):
    if repo["archived"]:
        fail(call, 423, f"{full_name(call, repo)} is archived")


def show_repo(call, r):
    name = full_name(call, r)
    plain = (
        "id",
        "name",
        "description",
        "empty",
        "private",
        "template",
        "size",
        "website",
        "default_branch",
        "archived",
        "created_at",
        "updated_at",
        "archived_at",
        "projects_mode",
        "object_format_name",
        *UNITS,
        *PULLS,
    )
    return (
        {key: r[key] for key in plain}
        | {
            "owner": show_user(call, r["owner_id"], "owner"),
            "full_name": name,
            "fork": False,
            "mirror": False,
            "language": "",
            "languages_url": f"{API}/repos/{name}/languages",
            "html_url": f"{ORIGIN}/{name}",
            "url": f"{API}/repos/{name}",
            "link": "",
            "ssh_url": f"root@localhost:{name}.git",
            "clone_url": f"{ORIGIN}/{name}.git",
            "original_url": "",
            "stars_count": 0,
            "forks_count": 0,
            "watchers_count": 1,
            "open_issues_count": len(call.find("issues", repo_id=r["id"], state="open")),
            "open_pr_counter": 0,
            "release_counter": 0,
            "permissions": {"admin": True, "push": True, "pull": True},
            "has_actions": False,
            "avatar_url": "",
            "internal": False,
            "mirror_interval": "",
            "mirror_updated": NEVER,
            "topics": list(r["topics"]),
            "licenses": [],
        }
        | ({"internal_tracker": dict(r["internal_tracker"])} if r["has_issues"] else {})
    )


def name_fault(name):
    if not re.fullmatch(r"[-.\w]+", name, re.A) or ".." in name:
        return f"name is invalid [{name}]: must be valid alpha or numeric or dash(-_) or dot characters"
    if name in (".", "-"):
        return f"name is reserved [name: {name}]"
    for end in (".wiki", ".git", ".rss", ".atom"):
        if name.lower().endswith(end):
            return f"name pattern is not allowed [pattern: *{end}]"
    return None


def drop(call, kind, **equal):
    for entity in call.find(kind, **equal):
        call.delete(entity)


@app.route("GET /api/v1/user/repos", query=PAGING)
def list_repos(call):
    """List the repositories that the authenticated user owns."""
    repos, headers = paged(
        call, sorted(call.find("repos", owner_id=ME), key=lambda r: r["name"]), "/user/repos"
    )
    return ok([show_repo(call, r) for r in repos], headers=headers)


SORTS = {
    "alpha": "name",
    "created": "created_at",
    "updated": "updated_at",
    "id": "id",
    "size": "size",
    "git_size": "size",
    "lfs_size": None,
    "stars": None,
    "forks": None,
}


@app.route(
    "GET /api/v1/repos/search",
    query={
        "q": S,
        "topic": B,
        "includeDesc": B,
        "uid": N,
        "exclusive": B,
        "private": B,
        "is_private": B,
        "template": B,
        "archived": B,
        "mode": {"type": "string", "enum": ["fork", "source", "mirror", "collaborative"]},
        "sort": {"type": "string", "enum": list(SORTS)},
        "order": {"type": "string", "enum": ["asc", "desc"]},
    }
    | PAGING,
)
def search_repos(call):
    """Search for repositories by name or topic, and with includeDesc by description."""
    mode, sort, order, q = (
        arg(call, "mode"),
        arg(call, "sort"),
        arg(call, "order") or "asc",
        arg(call, "q").strip(),
    )
    if mode not in ("", "fork", "source", "mirror", "collaborative"):
        fail(call, 422, f'Invalid search mode: "{mode}"')
    if sort and order not in ("asc", "desc"):
        fail(call, 422, f'Invalid sort order: "{order}"')
    if sort and sort not in SORTS:
        fail(call, 422, f'Invalid sort mode: "{sort}"')
    uid = integer(arg(call, "uid")) or 0

    def matches(r, word):
        if flag(call, "topic"):
            return word.lower() in r["topics"]
        if (
            q.count("/") == 1
            and like(q.split("/")[0], owner_of(call, r))
            and like(q.split("/")[1], r["name"])
        ):
            return True
        return any(
            like(word, text)
            for text in [r["name"], *r["topics"], *[r["description"]] * flag(call, "includeDesc")]
        )

    def wanted(r):
        if mode in ("fork", "mirror") or any(
            (integer(arg(call, n)) or 0) > 0 for n in ("starredBy", "team_id")
        ):
            return False
        if uid > 0:
            owns = r["owner_id"] == uid and mode != "collaborative"
            helps = (
                uid in r["collaborators"]
                and mode != "source"
                and (mode == "collaborative" or not flag(call, "exclusive"))
            )
            if not owns and not helps:
                return False
        if r["private"] and arg(call, "private") and not flag(call, "private"):
            return False
        for name, field in (("is_private", "private"), ("template", "template"), ("archived", "archived")):
            if arg(call, name) and r[field] != flag(call, name):
                return False
        return not q or any(matches(r, word) for word in q.split(","))

    repos = [r for r in call.find("repos") if wanted(r)]
    field = SORTS[sort or "alpha"]
    repos.sort(key=lambda r: (r[field] if field else 0, r["id"]), reverse=bool(sort) and order == "desc")
    repos, headers = paged(call, repos, "/repos/search")
    return ok({"ok": True, "data": [show_repo(call, r) for r in repos]}, headers=headers)


NEW_REPO = obj(
    "name",
    name=S,
    description=S,
    private=B,
    template=B,
    default_branch=S,
    auto_init=B,
    issue_labels=S,
    gitignores=S,
    license=S,
    readme=S,
    trust_model=S,
    object_format_name=S,
)


@app.route("POST /api/v1/user/repos", body_schema=NEW_REPO)
def create_repo(call):
    """Create a repository."""
    form = bind(call, NEW_REPO, "CreateRepoOption")
    name, branch = form["name"], form.get("default_branch") or "main"
    if not re.fullmatch(r"[-.\w]+", name, re.A):
        fail(call, 422, "[Name]: AlphaDashDot")
    for key, limit in (
        ("name", 100),
        ("description", 2048),
        ("default_branch", 100),
        ("object_format_name", 6),
    ):
        if len(form.get(key, "")) > limit:
            fail(call, 422, f"[{go_name(key)}]: MaxSize")
    if re.search(r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|//|@\{|^[/.]|[/.]$|/\.|\.lock($|/)|^@$", branch):
        fail(call, 422, "[DefaultBranch]: GitRefName")
    if fault := name_fault(name):
        fail(call, 500 if ".." in name else 422, fault)
    if repo_named(call, ME, name):
        fail(call, 409, "The repository with the same name already exists.")
    if form.get("auto_init") and (
        form.get("gitignores") or form.get("license") or form.get("readme", "") not in ("", "Default")
    ):
        call.refuse("The templates for a repository's first files are not known.")
    if form.get("issue_labels", "") not in ("", "Default") or form.get("object_format_name", "") not in (
        "",
        "sha1",
        "sha256",
    ):
        call.refuse("That label set or object format is not known.")
    drop(call, "redirects", name=name.lower())
    repo = call.create(
        "repos",
        dict.fromkeys(UNITS, True)
        | PULLS
        | {
            "id": call.next("repos"),
            "owner_id": ME,
            "name": name,
            "description": form.get("description", ""),
            "empty": not form.get("auto_init"),
            "private": form.get("private", False),
            "template": form.get("template", False),
            "size": 28,
            "website": "",
            "default_branch": branch,
            "archived": False,
            "created_at": now(call),
            "updated_at": now(call),
            "archived_at": EPOCH,
            "internal_tracker": dict(TRACKER),
            "projects_mode": "all",
            "topics": [],
            "collaborators": [],
            "object_format_name": form.get("object_format_name") or "sha1",
            "last_number": 0,
        },
    )
    for label, color, description in DEFAULT_LABELS if form.get("issue_labels") else ():
        new_label(call, repo, {"name": label, "color": color, "description": description})
    return ok(show_repo(call, repo), 201)


@app.route("GET " + R)
def get_repo(call):
    """Get a repository."""
    return ok(show_repo(call, the_repo(call, "")))


EDIT_REPO = obj(
    name=S,
    description=S,
    website=S,
    private=B,
    template=B,
    archived=B,
    default_branch=S,
    has_actions=B,
    projects_mode=S,
    internal_tracker=obj(**dict.fromkeys(TRACKER, B)),
    **dict.fromkeys(UNITS, B),
    **{key: S if key == "default_merge_style" else B for key in PULLS},
)


@app.route("PATCH " + R, body_schema=EDIT_REPO)
def edit_repo(call):
    """Edit a repository. The merge options count only with has_pull_requests, internal_tracker only with has_issues, and projects_mode only with has_projects."""
    repo = the_repo(call)
    form = bind(call, EDIT_REPO, "EditRepoOption")
    if isinstance(call.body, dict) and any(
        call.body.get(k) is not None for k in ("external_tracker", "external_wiki", "mirror_interval")
    ):
        call.refuse("External trackers, external wikis and mirrors are not modelled.")
    unsure_beyond(call, form, name=100, description=2048, website=1024)
    name = form.get("name", repo["name"])
    if name.lower() != repo["name"].lower():
        if fault := name_fault(name):
            fail(call, 422, "ChangeRepositoryName: " * fault.startswith("name is invalid") + fault)
        if repo_named(call, ME, name):
            fail(call, 422, f"repository already exists [uname: {owner_of(call, repo)}, name: {name}]")
        drop(call, "redirects", name=name.lower())
        call.create("redirects", {"name": repo["name"].lower(), "repo_id": repo["id"]})
    change = {
        k: form[k]
        for k in ("name", "description", "website", "private", "template", "archived", *UNITS)
        if k in form
    }
    if "default_branch" in form and repo["empty"]:
        change["default_branch"] = form["default_branch"]
    if "archived" in form:
        change["archived_at"] = now(call) if form["archived"] else EPOCH
    if form.get("has_issues") is False:
        change["internal_tracker"] = dict(TRACKER)
    elif form.get("has_issues") and "internal_tracker" in form:
        change["internal_tracker"] = dict.fromkeys(TRACKER, False) | form["internal_tracker"]
    if form.get("has_pull_requests") is False:
        change |= dict.fromkeys(PULLS, False) | {"default_merge_style": "merge"}
    elif form.get("has_pull_requests"):
        change |= {} if repo["has_pull_requests"] else PULLS | {"allow_manual_merge": True}
        change |= {k: form[k] for k in PULLS if k in form}
    if form.get("has_projects") is False:
        change["projects_mode"] = "all"
    elif form.get("has_projects") and "projects_mode" in form:
        change["projects_mode"] = form["projects_mode"]
    return ok(show_repo(call, call.update(repo, change)))  # an edit leaves updated_at alone


@app.route("DELETE " + R)
def delete_repo(call):
    """Delete a repository, with all that it holds."""
    repo = the_repo(call)
    for issue in call.find("issues", repo_id=repo["id"]):
        drop_issue(call, issue)
    for kind in ("labels", "milestones", "redirects"):
        drop(call, kind, repo_id=repo["id"])
    call.delete(repo)
    return Answer(204)


# Topics

TOPICS = obj(topics=STRINGS)
TOO_MANY_TOPICS = "Exceeding maximum number of topics per repo"


def is_topic(name):
    return bool(re.fullmatch(r"[a-z0-9][-.a-z0-9]{0,34}", name))


def save_topics(call, repo, topics):
    call.update(repo, {"topics": sorted(topics), "updated_at": now(call)})
    return Answer(204)


def path_topic(call):
    topic = call.parameters["topic"].strip().lower()
    if not is_topic(topic):
        call.reject(422, {"invalidTopics": topic, "message": "Topic name is invalid"}, JSON)
    return topic


@app.route(f"GET {R}/topics", query=PAGING)
def list_topics(call):
    """List a repository's topics."""
    topics, headers = paged(call, list(the_repo(call)["topics"]))
    return ok({"topics": topics}, headers=headers)


@app.route(f"PUT {R}/topics", body_schema=TOPICS)
def replace_topics(call):
    """Replace a repository's topics."""
    repo = the_repo(call)
    names = [t.strip().lower() for t in bind(call, TOPICS, "RepoTopicOptions").get("topics", []) if t.strip()]
    valid = {t for t in names if is_topic(t)}
    if len(valid) > 25:
        call.reject(422, {"invalidTopics": None, "message": TOO_MANY_TOPICS}, JSON)
    if invalid := [t for t in names if t not in valid]:
        call.reject(422, {"invalidTopics": invalid, "message": "Topic names are invalid"}, JSON)
    return save_topics(call, repo, valid)


@app.route(f"PUT {R}/topics/{{topic}}")
def add_topic(call):
    """Add a topic to a repository."""
    repo, topic = the_repo(call), path_topic(call)
    if len(repo["topics"]) >= 25:
        call.reject(422, {"message": TOO_MANY_TOPICS + "."}, JSON)
    return Answer(204) if topic in repo["topics"] else save_topics(call, repo, [*repo["topics"], topic])


@app.route(f"DELETE {R}/topics/{{topic}}")
def delete_topic(call):
    """Remove a topic from a repository."""
    repo, topic = the_repo(call), path_topic(call)
    if topic not in repo["topics"]:
        missing(call)
    return save_topics(call, repo, set(repo["topics"]) - {topic})


# Labels

LABEL = {"name": S, "color": S, "description": S, "exclusive": B, "is_archived": B}
NEW_LABEL, EDIT_LABEL = obj("name", "color", **LABEL), obj(**LABEL)


def show_label(call, label):
    name = full_name(call, call.get("repos", id=label["repo_id"]))
    return {key: label[key] for key in ("id", *LABEL)} | {"url": f"{API}/repos/{name}/labels/{label['id']}"}


def color_of(call, text):
    color = text.strip().lower()
    color = "#" + color if len(color) in (3, 6) else color
    if not re.fullmatch(r"#([0-9a-f]{3}){1,2}", color):
        fail(call, 422, f"bad color code: {color}")
    return color[1:] if len(color) == 7 else "".join(c * 2 for c in color[1:])


def new_label(call, repo, fields):
    defaults = {
        "id": call.next("labels"),
        "repo_id": repo["id"],
        "description": "",
        "exclusive": False,
        "is_archived": False,
    }
    return call.create("labels", defaults | fields)


def path_label(call, repo):
    return call.get("labels", repo_id=repo["id"], id=integer(call.parameters["id"]) or 0)


@app.route(
    f"GET {R}/labels",
    query={"sort": {"type": "string", "enum": ["reversealphabetically", "leastissues", "mostissues"]}}
    | PAGING,
)
def list_labels(call):
    """List a repository's labels."""
    repo, sort = tracker_repo(call), arg(call, "sort")
    labels = list(call.find("labels", repo_id=repo["id"]))
    if sort in ("leastissues", "mostissues"):
        issues = call.find("issues", repo_id=repo["id"])
        labels.sort(
            key=lambda label: sum(label["id"] in i["labels"] for i in issues), reverse=sort == "mostissues"
        )
    else:
        labels.sort(key=lambda label: label["name"], reverse=sort == "reversealphabetically")
    labels, headers = paged(call, labels)
    return ok([show_label(call, label) for label in labels], headers=headers)


@app.route(f"POST {R}/labels", body_schema=NEW_LABEL)
def create_label(call):
    """Create a label. Its color is written as #00aabb."""
    repo = tracker_repo(call)
    form = bind(call, NEW_LABEL, "CreateLabelOption")
    return ok(show_label(call, new_label(call, repo, form | {"color": color_of(call, form["color"])})), 201)


@app.route(f"GET {R}/labels/{{id}}")
def get_label(call):
    """Get a label by its id or name."""
    repo, key = tracker_repo(call), call.parameters["id"]
    label = (
        call.get("labels", repo_id=repo["id"], name=key) if integer(key) is None else path_label(call, repo)
    )
    return ok(show_label(call, label or missing(call)))


@app.route(f"PATCH {R}/labels/{{id}}", body_schema=EDIT_LABEL)
def edit_label(call):
    """Update a label."""
    repo = tracker_repo(call)
    form = bind(call, EDIT_LABEL, "EditLabelOption")
    label = path_label(call, repo) or missing(call)
    if "color" in form:
        form["color"] = color_of(call, form["color"])
    return ok(show_label(call, call.update(label, {"is_archived": False} | form)))


@app.route(f"DELETE {R}/labels/{{id}}")
def delete_label(call):
    """Delete a label, and take it off its issues."""
    repo = tracker_repo(call)
    if label := path_label(call, repo):
        for issue in call.find("issues", repo_id=repo["id"]):
            if label["id"] in issue["labels"]:
                call.update(issue, {"labels": [n for n in issue["labels"] if n != label["id"]]})
        call.delete(label)
    return Answer(204)


# Milestones

MILESTONE = obj(title=S, description=S, due_on=T, state=STATE)


def show_milestone(call, m):
    shown = {
        key: m[key]
        for key in ("id", "title", "description", "state", "created_at", "updated_at", "closed_at", "due_on")
    }
    if m["due_on"] and m["due_on"].startswith("9999"):
        shown["due_on"] = None
    return shown | {
        f"{state}_issues": len(call.find("issues", milestone_id=m["id"], state=state))
        for state in ("open", "closed")
    }


def the_milestone(call, repo):
    key = call.parameters["id"]
    found = call.get("milestones", repo_id=repo["id"], id=integer(key) or 0)
    return found or call.get("milestones", repo_id=repo["id"], title=key) or missing(call)


def touch_milestone(call, milestone_id):
    if milestone_id:
        call.update(call.get("milestones", id=milestone_id), {"updated_at": now(call)})


@app.route(f"GET {R}/milestones", query={"state": STATES, "name": S} | PAGING)
def list_milestones(call):
    """List a repository's milestones, by due date. Without a state, all are listed."""
    state = arg(call, "state")
    found = [
        m
        for m in call.find("milestones", repo_id=tracker_repo(call)["id"])
        if (state not in ("open", "closed") or m["state"] == state) and like(arg(call, "name"), m["title"])
    ]
    found, headers = paged(call, sorted(found, key=lambda m: (m["due_on"] or EPOCH, m["title"])))
    return ok([show_milestone(call, m) for m in found], headers=headers)


@app.route(f"POST {R}/milestones", body_schema=MILESTONE)
def create_milestone(call):
    """Create a milestone."""
    repo = tracker_repo(call)
    form = bind(call, MILESTONE, "CreateMilestoneOption")
    closed = form.get("state") == "closed"
    milestone = call.create(
        "milestones",
        {
            "id": call.next("milestones"),
            "repo_id": repo["id"],
            "title": form.get("title", "").strip(),
            "description": form.get("description", ""),
            "state": "closed" if closed else "open",
            "created_at": now(call),
            "updated_at": now(call),
            "closed_at": now(call) if closed else None,
            "due_on": deadline(form.get("due_on")),
        },
    )
    return ok(show_milestone(call, milestone), 201)


@app.route(f"GET {R}/milestones/{{id}}")
def get_milestone(call):
    """Get a milestone by its id or title."""
    return ok(show_milestone(call, the_milestone(call, tracker_repo(call))))


@app.route(f"PATCH {R}/milestones/{{id}}", body_schema=MILESTONE)
def edit_milestone(call):
    """Update a milestone. Its due date is cleared unless due_on is sent, which is moved to the end of its day."""
    repo = tracker_repo(call)
    form = bind(call, MILESTONE, "EditMilestoneOption")
    m = the_milestone(call, repo)
    closed = form.get("state", m["state"]) == "closed"
    return ok(
        show_milestone(
            call,
            call.update(
                m,
                {
                    "title": (form.get("title") or m["title"]).strip(),
                    "description": form.get("description", m["description"]),
                    "due_on": end_of_day(form.get("due_on"), utc=True),
                    "state": "closed" if closed else "open",
                    "closed_at": (m["closed_at"] or now(call)) if closed else None,
                    "updated_at": now(call),
                },
            ),
        )
    )


@app.route(f"DELETE {R}/milestones/{{id}}")
def delete_milestone(call):
    """Delete a milestone. Its issues stay, without one."""
    repo = tracker_repo(call)
    milestone = the_milestone(call, repo)
    for issue in call.find("issues", milestone_id=milestone["id"]):
        call.update(issue, {"milestone_id": None})
    call.delete(milestone)
    call.update(repo, {"updated_at": now(call)})
    return Answer(204)


# Issues

ISSUE = R + "/issues/{index}"


def issue_labels(call, issue):
    labels = sorted(
        (call.get("labels", id=n) for n in issue["labels"]), key=lambda label: (label["name"], label["id"])
    )
    return [show_label(call, label) for label in labels]


def show_issue(call, i):
    repo = call.get("repos", id=i["repo_id"])
    name = full_name(call, repo)
    assignees = [show_user(call, n) for n in i["assignees"]]
    plain = (
        "id",
        "number",
        "title",
        "body",
        "ref",
        "state",
        "created_at",
        "updated_at",
        "closed_at",
        "due_date",
        "pin_order",
    )
    return {key: i[key] for key in plain} | {
        "url": f"{API}/repos/{name}/issues/{i['number']}",
        "html_url": f"{ORIGIN}/{name}/issues/{i['number']}",
        "user": show_user(call, i["user_id"], "full"),
        "original_author": "",
        "original_author_id": 0,
        "assets": [],
        "labels": issue_labels(call, i),
        "milestone": show_milestone(call, call.get("milestones", id=i["milestone_id"]))
        if i["milestone_id"]
        else None,
        "assignee": assignees[0] if assignees else None,
        "assignees": assignees or None,
        "is_locked": False,
        "comments": len(call.find("comments", issue_id=i["id"])),
        "time_estimate": 0,
        "pull_request": None,
        "repository": {
            "id": repo["id"],
            "name": repo["name"],
            "owner": owner_of(call, repo),
            "full_name": name,
        },
    }


def the_issue(call, repo, absent="plain", hidden=False):
    """The issue in the path. Routes differ in how they report that there is none; `hidden` ones give 404 while issues are off."""
    index = max(integer(call.parameters["index"]) or 0, 0)
    issue = call.get("issues", repo_id=repo["id"], number=index)
    if not issue:
        error = f"issue does not exist [id: 0, repo_id: {repo['id'] if index else 0}, index: {index}]"
        if absent == "internal":
            fail(call, 500, error)
        missing(call, error if absent == "detailed" else None)
    if not repo["has_issues"]:
        if hidden:
            missing(call)
        call.refuse("What this does while the repository's issues are turned off is not known.")
    return issue


def record(call, issue, fields=None, events=1, source=None):
    """Change an issue. Each entry in its timeline takes an id from the comments' sequence."""
    for _ in range(events):
        call.create("events", {"id": call.next("comments"), "issue_id": issue["id"], "source_id": source})
    return call.update(call.get("issues", id=issue["id"]), (fields or {}) | {"updated_at": now(call)})


def cross_reference(call, issue, text, comment=None):
    """A mention such as #3 makes an entry in that issue's timeline, once."""
    source = f"comment {comment['id']}" if comment else f"issue {issue['id']}"
    text = re.sub(r"```.*?```|`[^`]*`", " ", text, flags=re.S)
    for owner, name, number in re.findall(
        r"(?<![^\s(\[])(?:([-.\w]+)/([-.\w]+))?#([0-9]{1,9})(?=$|[\s)\]]|[:;,.?!](?:\s|$))", text
    ):
        repo_id = issue["repo_id"]
        if owner:
            user = user_named(call, owner)
            repo = user and repo_named(call, user["id"], name)
            repo_id = repo["id"] if repo else 0
        other = call.get("issues", repo_id=repo_id, number=int(number))
        if (
            other
            and other["id"] != issue["id"]
            and not call.get("events", issue_id=other["id"], source_id=source)
        ):
            record(call, other, source=source)


def set_state(call, issue, state):
    if state == issue["state"]:
        return issue
    touch_milestone(call, issue["milestone_id"])
    return record(call, issue, {"state": state, "closed_at": now(call) if state == "closed" else None})


def drop_issue(call, issue):
    drop(call, "comments", issue_id=issue["id"])
    drop(call, "events", issue_id=issue["id"])
    call.delete(issue)


def assignees_of(call, repo, form, creating):
    ids = []
    for name in [*form.get("assignees", []), form.get("assignee", "")]:
        if not name:
            continue
        user = user_named(call, name)
        if not user:
            fail(
                call,
                *(
                    (422, f"Assignee does not exist: [name: {no_user(name)}]")
                    if creating
                    else (500, no_user(name))
                ),
            )
        if user["id"] not in ids:
            ids.append(user["id"])
    for n in ids:
        if (
            n != repo["owner_id"]
            and n not in repo["collaborators"]
            and (repo["private"] or not repo["has_pull_requests"])
        ):
            fail(
                call,
                422 if creating else 500,
                f"user doesn't have access to repo [user_id: {n}, repo_name: {repo['name']}]",
            )
    return ids


def short_title(call, title):
    if len(title) > 255 and not title.isascii():
        call.refuse("Where such a long title is cut is not known.")
    return title if len(title) <= 255 else title[:252] + "…"


def texts(call, issue):
    return [
        issue["title"],
        issue["body"],
        *(c["body"] for c in call.find("comments", issue_id=issue["id"]) if c.knows("body")),
    ]


def words(text):
    return set(re.findall(r"\w+", text.lower()))


def search_issues(call, issues, q):
    by_part = [
        i for i in issues if any(all(like(word, text) for word in q.split()) for text in texts(call, i))
    ]
    if integer(q) is not None:
        return [i for i in issues if i["number"] == int(q) or i["id"] in {found["id"] for found in by_part}]
    by_word = [i for i in issues if words(q) and any(words(q) <= words(text) for text in texts(call, i))]
    if [i["id"] for i in by_word] != [i["id"] for i in by_part]:
        call.refuse(
            "Whether this instance's search matches parts of words is not known: search for whole words."
        )
    return by_word


@app.route(
    f"GET {R}/issues",
    query={
        "state": STATES,
        "labels": S,
        "milestones": S,
        "q": S,
        "type": {"type": "string", "enum": ["issues", "pulls"]},
        "created_by": S,
        "assigned_by": S,
        "mentioned_by": S,
    }
    | PERIOD
    | PAGING,
)
def list_issues(call):
    """List a repository's issues, newest first: the open ones, unless a state is given. labels (names) and milestones (titles or ids) are separated by commas; assigned_by names the assignee."""
    repo = tracker_repo(call)
    in_period, state, kind = period(call), arg(call, "state"), arg(call, "type")
    if (kind == "issues" and not repo["has_issues"]) or (kind == "pulls" and not repo["has_pull_requests"]):
        missing(call)
    users = {}
    for key in ("created_by", "assigned_by", "mentioned_by"):
        if name := arg(call, key):
            users[key] = user_named(call, name) or missing(call, no_user(name))
    # Labels and milestones that do not exist are left out of the filter.
    labels = {
        label["id"]
        for label in call.find("labels", repo_id=repo["id"])
        if label["name"] in arg(call, "labels").split(",")
    }
    milestones = set()
    for key in arg(call, "milestones").split(","):
        found = call.get("milestones", repo_id=repo["id"], title=key) or call.get(
            "milestones", repo_id=repo["id"], id=integer(key) or 0
        )
        if found:
            milestones.add(found["id"])

    def mentions(issue, user):
        return any(
            re.search(rf"(?<![^\s(\[])@{user['login']}(?![-\w])", text, re.I)
            for text in texts(call, issue)[1:]
        )

    issues = [
        i
        for i in call.find("issues", repo_id=repo["id"])
        if repo["has_issues"]
        and kind != "pulls"
        and (state == "all" or i["state"] == ("closed" if state == "closed" else "open"))
        and labels <= set(i["labels"])
        and (not milestones or i["milestone_id"] in milestones)
        and in_period(i)
        and ("created_by" not in users or i["user_id"] == users["created_by"]["id"])
        and ("assigned_by" not in users or users["assigned_by"]["id"] in i["assignees"])
        and ("mentioned_by" not in users or mentions(i, users["mentioned_by"]))
    ]
    if q := arg(call, "q").strip():
        issues = search_issues(call, issues, q)
    issues.sort(key=lambda i: i["id"], reverse=True)
    issues, headers = paged(
        call, issues, f"/repos/{quote(call.parameters['owner'])}/{quote(call.parameters['repo'])}/issues"
    )
    return ok([show_issue(call, i) for i in issues], headers=headers)


NEW_ISSUE = obj(
    "title",
    title=S,
    body=S,
    ref=S,
    assignee=S,
    assignees=STRINGS,
    due_date=T,
    milestone=N,
    labels=INTEGERS,
    closed=B,
)


@app.route(f"POST {R}/issues", body_schema=NEW_ISSUE)
def create_issue(call):
    """Create an issue. labels and milestone take ids, and assignees takes logins."""
    repo = tracker_repo(call)
    not_archived(call, repo)
    form = bind(call, NEW_ISSUE, "CreateIssueOption")
    if not repo["has_issues"]:
        call.refuse("What this does while the repository's issues are turned off is not known.")
    assignees = assignees_of(call, repo, form, creating=True)
    labels = [
        label["id"]
        for label in call.find("labels", repo_id=repo["id"])
        if label["id"] in form.get("labels", [])
    ]
    milestone = call.get("milestones", repo_id=repo["id"], id=form.get("milestone", 0))
    repo = call.update(repo, {"last_number": repo["last_number"] + 1})
    issue = call.create(
        "issues",
        {
            "id": call.next("issues"),
            "repo_id": repo["id"],
            "number": repo["last_number"],
            "user_id": ME,
            "title": short_title(call, form["title"]).strip(),
            "body": form.get("body", ""),
            "ref": form.get("ref", ""),
            "labels": sorted(labels),
            "milestone_id": milestone["id"] if milestone else None,
            "assignees": assignees,
            "state": "open",
            "created_at": now(call),
            "updated_at": now(call),
            "closed_at": None,
            "due_date": deadline(form.get("due_date")),
            "pin_order": 0,
        },
    )
    touch_milestone(call, issue["milestone_id"])
    issue = record(call, issue, events=len(labels) + len(assignees) + bool(milestone))
    cross_reference(call, issue, issue["title"] + "\n" + issue["body"])
    return ok(show_issue(call, set_state(call, issue, "closed" if form.get("closed") else "open")), 201)


@app.route(f"GET {R}/issues/pinned")
def list_pinned(call):
    """List a repository's pinned issues."""
    pinned = [i for i in call.find("issues", repo_id=tracker_repo(call)["id"]) if i["pin_order"]]
    return ok([show_issue(call, i) for i in sorted(pinned, key=lambda i: i["pin_order"])])


@app.route("GET " + ISSUE)
def get_issue(call):
    """Get an issue by its number."""
    return ok(show_issue(call, the_issue(call, tracker_repo(call), hidden=True)))


EDIT_ISSUE = obj(
    title=S,
    body=S,
    ref=S,
    assignee=S,
    assignees=STRINGS,
    milestone=N,
    state=STATE,
    due_date=T,
    unset_due_date=B,
)


@app.route("PATCH " + ISSUE, body_schema=EDIT_ISSUE)
def edit_issue(call):
    """Edit, close or reopen an issue. assignees replaces the assignees, and milestone 0 removes the milestone."""
    repo = tracker_repo(call)
    form = bind(call, EDIT_ISSUE, "EditIssueOption")
    issue = the_issue(call, repo)
    if form.get("title") and form["title"] != issue["title"]:
        issue = record(call, issue, {"title": short_title(call, form["title"])})
    if "body" in form:
        issue = record(call, issue, {"body": form["body"]}, events=0)
    if "title" in form or "body" in form:
        cross_reference(call, issue, issue["title"] + "\n" + issue["body"])
    if "ref" in form:
        issue = record(call, issue, {"ref": form["ref"]})
    if "due_date" in form or "unset_due_date" in form:
        if not form.get("unset_due_date") and "due_date" not in form:
            fail(call, 400, "The due_date cannot be empty")
        due = None if form.get("unset_due_date") else end_of_day(form["due_date"])
        if due != issue["due_date"]:
            issue = record(call, issue, {"due_date": due})
    if "assignees" in form or "assignee" in form:
        old, new = list(issue["assignees"]), assignees_of(call, repo, form, creating=False)
        if changed := set(old) ^ set(new):
            issue = record(
                call,
                issue,
                {"assignees": [n for n in old if n in new] + [n for n in new if n not in old]},
                len(changed),
            )
    if (
        "milestone" in form
        and (milestone_id := form["milestone"] if form["milestone"] > 0 else None) != issue["milestone_id"]
    ):
        if milestone_id and not call.get("milestones", repo_id=repo["id"], id=milestone_id):
            fail(call, 500, "HasMilestoneByRepoID: issue doesn't exist")
        touch_milestone(call, issue["milestone_id"])
        touch_milestone(call, milestone_id)
        issue = record(call, issue, {"milestone_id": milestone_id})
    if "state" in form:
        if form["state"] not in ("open", "closed"):
            fail(call, 412, f"unknown state: {form['state']}")
        issue = set_state(call, issue, form["state"])
    return ok(show_issue(call, issue), 201)


@app.route("DELETE " + ISSUE)
def delete_issue(call):
    """Delete an issue, with its comments."""
    issue = the_issue(call, tracker_repo(call), "detailed")
    touch_milestone(call, issue["milestone_id"])
    drop_issue(call, issue)
    return Answer(204)


@app.route(f"POST {ISSUE}/pin")
def pin_issue(call):
    """Pin an issue. A repository may have three pinned issues."""
    repo = tracker_repo(call)
    issue = the_issue(call, repo)
    if issue["pin_order"]:
        call.refuse("What pinning a pinned issue does is not known.")
    orders = [i["pin_order"] for i in call.find("issues", repo_id=repo["id"]) if i["pin_order"]]
    if len(orders) >= 3:
        fail(call, 500, "the max number of pinned issues has been readched")
    record(call, issue, {"pin_order": max(orders, default=0) + 1})
    return Answer(204)


@app.route(f"DELETE {ISSUE}/pin")
def unpin_issue(call):
    """Unpin an issue."""
    issue = the_issue(call, tracker_repo(call))
    if issue["pin_order"]:
        record(call, issue, {"pin_order": 0})
    return Answer(204)


# An issue's labels

ISSUE_LABELS = obj(labels={"type": "array", "items": {"type": ["integer", "string"]}})


def scope(label):
    before, _, after = label["name"].rpartition("/")
    return before if label["exclusive"] and after else ""


def set_labels(call, issue, ids):
    changed = set(ids) ^ set(issue["labels"])
    return record(call, issue, {"labels": sorted(ids)}, len(changed)) if changed else issue


def give_labels(call, keep):
    repo = tracker_repo(call)
    keys = bind(call, ISSUE_LABELS, "IssueLabelsOption").get("labels", [])
    issue = the_issue(call, repo)
    if any(type(key) not in (int, float, str) for key in keys):
        fail(call, 400, "a label must be an integer or a string")
    if len({isinstance(key, str) for key in keys}) > 1:
        fail(call, 400, "labels should be an array of strings or integers")
    keys = [key if isinstance(key, str) else int(key) for key in keys]
    labels = [call.get("labels", id=n) for n in issue["labels"]] if keep else []
    held = {label["id"] for label in labels}
    for label in call.find("labels", repo_id=repo["id"]):
        if (label["id"] in keys or label["name"] in keys) and label["id"] not in held:
            labels = [other for other in labels if not scope(label) or scope(other) != scope(label)] + [label]
    return ok(issue_labels(call, set_labels(call, issue, [label["id"] for label in labels])))


@app.route(f"GET {ISSUE}/labels")
def get_issue_labels(call):
    """List an issue's labels."""
    return ok(issue_labels(call, the_issue(call, tracker_repo(call))))


@app.route(f"POST {ISSUE}/labels", body_schema=ISSUE_LABELS)
def add_issue_labels(call):
    """Add labels to an issue, by ids or by names."""
    return give_labels(call, keep=True)


@app.route(f"PUT {ISSUE}/labels", body_schema=ISSUE_LABELS)
def replace_issue_labels(call):
    """Replace an issue's labels, by ids or by names."""
    return give_labels(call, keep=False)


@app.route(f"DELETE {ISSUE}/labels")
def clear_issue_labels(call):
    """Remove all labels from an issue."""
    set_labels(call, the_issue(call, tracker_repo(call)), [])
    return Answer(204)


@app.route(f"DELETE {ISSUE}/labels/{{id}}")
def remove_issue_label(call):
    """Remove a label from an issue."""
    issue, label_id = the_issue(call, tracker_repo(call)), integer(call.parameters["id"]) or 0
    if not call.get("labels", id=label_id):
        fail(call, 422, f"label does not exist [label_id: {label_id}]")
    set_labels(call, issue, [n for n in issue["labels"] if n != label_id])
    return Answer(204)


# Comments

COMMENT = obj("body", body=S)


def show_comment(call, c):
    issue = call.get("issues", id=c["issue_id"])
    url = f"{ORIGIN}/{full_name(call, call.get('repos', id=issue['repo_id']))}/issues/{issue['number']}"
    return {
        "id": c["id"],
        "html_url": f"{url}#issuecomment-{c['id']}",
        "pull_request_url": "",
        "issue_url": url,
        "user": show_user(call, c["user_id"]),
        "original_author": "",
        "original_author_id": 0,
        "body": c["body"],
        "assets": [],
        "created_at": c["created_at"],
        "updated_at": c["updated_at"],
    }


def the_comment(call, repo):
    """The comment in the path, or None if the id is that of another entry in a timeline."""
    number = integer(call.parameters["id"]) or 0
    comment = call.get("comments", id=number)
    entry = (
        comment
        or call.get("events", id=number)
        or missing(call, f"comment does not exist [id: {number}, issue_id: 0]")
    )
    if call.get("issues", id=entry["issue_id"])["repo_id"] != repo["id"] or not repo["has_issues"]:
        missing(call)
    return comment


@app.route(f"GET {ISSUE}/comments", query=PERIOD)
def list_comments(call):
    """List the comments on an issue, oldest first."""
    repo = tracker_repo(call)
    in_period = period(call)
    issue = the_issue(call, repo, "internal", hidden=True)
    comments = [show_comment(call, c) for c in call.find("comments", issue_id=issue["id"]) if in_period(c)]
    return ok(comments, headers={"x-total-count": str(len(comments))})


@app.route(f"GET {R}/issues/comments", query=PERIOD | PAGING)
def list_repo_comments(call):
    """List all comments in a repository, oldest first."""
    repo = tracker_repo(call)
    in_period = period(call)
    ids = {i["id"] for i in call.find("issues", repo_id=repo["id"]) if repo["has_issues"]}
    comments, headers = paged(
        call, [c for c in call.find("comments") if c["issue_id"] in ids and in_period(c)]
    )
    return ok([show_comment(call, c) for c in comments], headers=headers)


@app.route(f"POST {ISSUE}/comments", body_schema=COMMENT)
def create_comment(call):
    """Add a comment to an issue."""
    repo = tracker_repo(call)
    not_archived(call, repo)
    body = bind(call, COMMENT, "CreateIssueCommentOption")["body"]
    issue = the_issue(call, repo, "internal", hidden=True)
    comment = call.create(
        "comments",
        {
            "id": call.next("comments"),
            "issue_id": issue["id"],
            "user_id": ME,
            "body": body,
            "created_at": now(call),
            "updated_at": now(call),
        },
    )
    cross_reference(call, record(call, issue, events=0), body, comment)
    return ok(show_comment(call, comment), 201)


@app.route(f"GET {R}/issues/comments/{{id}}")
def get_comment(call):
    """Get a comment."""
    comment = the_comment(call, tracker_repo(call))
    return ok(show_comment(call, comment)) if comment else Answer(204)


@app.route(f"PATCH {R}/issues/comments/{{id}}", body_schema=COMMENT)
def edit_comment(call):
    """Edit a comment."""
    repo = tracker_repo(call)
    not_archived(call, repo)
    body = bind(call, COMMENT, "EditIssueCommentOption")["body"]
    comment = the_comment(call, repo)
    if not comment:
        return Answer(204)
    if not comment.knows("body") or body != comment["body"]:
        comment = call.update(comment, {"body": body, "updated_at": now(call)})
        cross_reference(call, call.get("issues", id=comment["issue_id"]), body, comment)
    return ok(show_comment(call, comment))


@app.route(f"DELETE {R}/issues/comments/{{id}}")
def delete_comment(call):
    """Delete a comment."""
    if comment := the_comment(call, tracker_repo(call)):
        call.delete(comment)
    return Answer(204)
