from routes.dialogue import DONE, MISSING, templates


def test_a_key_with_a_slash_takes_in_short_keys_and_missing_ones():
    found = templates(
        ("GET /vars", [{"Path": "tides/gauge"}, {"Path": "banner"}]),
        ("GET /var/tides/gauge", {"Path": "tides/gauge"}),
        ("DELETE /var/banner", DONE),
        ("GET /var/no/such/thing", MISSING),
    )
    assert found == {"/vars", "/var/{path+}"}


def test_a_verb_may_follow_such_a_key():
    found = templates(
        ("GET /files", [{"path": "/docs/a.md"}]),
        ("GET /files/docs/a.md/history", []),
        ("GET /files/docs/gone.md/history", MISSING),
        ("POST /files/upload", DONE),
    )
    assert found == {"/files", "/files/{path+}/history", "/files/upload"}


def test_a_link_to_itself_is_not_a_key():
    assert templates(("GET /admin/users/7", {"id": 7, "path": "users/7"})) == {"/admin/users/{id}"}


def test_an_encoded_slash_stays_in_one_segment():
    assert templates(("GET /projects/ann%2Fnotes", {"path": "ann/notes"})) == {"/projects/{path}"}


def test_a_key_put_together_from_other_fields_stays_apart_though_a_brief_view_hides_its_parts():
    found = templates(
        ("GET /repos", [{"owner": "ann", "name": "notes", "full_name": "ann/notes"}]),
        ("GET /repos?brief=1", [{"full_name": "ann/notes"}]),
        ("GET /repos/ann/notes", {"owner": "ann", "name": "notes", "full_name": "ann/notes"}),
        ("GET /starred/repos", [{"full_name": "ann/notes"}]),
    )
    assert "/repos/{owner}/{name}" in found
