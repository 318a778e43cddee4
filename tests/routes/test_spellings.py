import pytest

from tracetwin.routes.spellings import looks_generated, split_affixes


@pytest.mark.parametrize(
    "text",
    [
        *("7", "007", "-1", "1,2,3", "2026-03-02", "10.0.0.1", "PROJ-12", "order_1001", "9fceb02"),
        *("0badc0de-0000-4000-8000-000000000404", "65a1f0c2e4b0a1b2c3d4e5f6", "01ARZ3NDEKTSV4RRFFQ69G5FAV"),
        *("3mz6mO0xx6uaaD7LVdvo8s", "cus_Nf4rFeU9NV2Hib", "ann@mail.example", "two words", "ann/notes"),
    ],
)
def test_a_text_that_nobody_would_write_into_a_route(text):
    assert looks_generated(text)


@pytest.mark.parametrize(
    "text",
    [
        *("v1", "v1beta1", "v2024", "2.0", "s3", "oauth2", "2fa", "sha256", "x509", "i18n", "facade"),
        *("oauth2_applications", "oauth2Applications", "ipv4-address-ranges", "getUserByIdOrName", "l2vpns"),
    ],
)
def test_a_word_with_digits_or_capitals_is_still_a_word(text):
    assert not looks_generated(text)


def test_formats_verbs_and_brackets_are_split_from_a_value():
    assert split_affixes("7.json") == ("", "7", ".json")
    assert split_affixes("7:cancel") == ("", "7", ":cancel")
    assert split_affixes("Users('ann')") == ("Users('", "ann", "')")
    assert split_affixes("users.create") == ("", "users.create", "")
