import pytest
from routes.dialogue import record

from tracetwin.routes import find_routes
from tracetwin.routes.logins import find_logins

SENT = {"email": "ann@example.com", "password": "tide-table"}
GRANTED = {"token": "q7Lm2Xv9Rt4Bn8Kp3Zw6Hd1s"}


def is_login(path, sent):
    exchanges = record((f"POST {path}", sent, GRANTED))
    return bool(find_logins(find_routes(exchanges), exchanges))


@pytest.mark.parametrize(
    "path",
    [
        "/users/sign_in.json",
        "/_session",
        "/auth/local",
        "/sign-in/email",
        "/jwt/create/",
        "/login/ann@example.com",
    ],
)
def test_paths_that_sign_in(path):
    assert is_login(path, SENT)


@pytest.mark.parametrize("path", ["/users", "/users/7/password", "/tokens/create", "/account/email"])
def test_other_writes_that_send_a_password(path):
    assert not is_login(path, SENT)


def test_operations_that_sign_in():
    assert is_login("/rpc", {"jsonrpc": "2.0", "method": "user.login", "params": SENT})
    assert is_login("/graphql", {"query": "mutation LoginUser { login }", "variables": SENT})
    assert not is_login("/graphql", {"query": "mutation AddUser { add }", "variables": SENT})
