import re

from tracetwin.routes import name_tool


def test_a_name_leaves_out_what_every_path_shares():
    assert name_tool("GET", "/api/v1/users/{id}.json", ()) == "get_users_by_id"
    assert name_tool("POST", "/repos/{owner}/{name}/pullRequests/", ()) == "post_repos_pull_requests"
    assert name_tool("GET", "/users/{id}/posts.json", ()) == "get_users_posts"
    assert name_tool("GET", "/", ()) == "get_root"


def test_a_clash_brings_back_what_was_left_out():
    assert name_tool("GET", "/users/{id}/posts", {"get_users_posts"}) == "get_users_by_id_posts"
    assert name_tool("GET", "/v2/users", {"get_users"}) == "get_v2_users"


def test_long_and_foreign_names_are_short_and_distinct():
    taken = []
    for template in ["/organisations/departments/subdivisions/employees/{id}/payslips"] * 3 + ["/書", "/本"]:
        taken.append(name_tool("DELETE", template, taken))
    assert len(set(taken)) == 5
    assert all(re.fullmatch("[a-z][a-z0-9_]{0,47}", name) for name in taken)
    assert "employees_payslips" in taken[0]
