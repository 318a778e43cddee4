"""pynetbox against a twin of what it did in work.py, with only its base URL changed."""

from pathlib import Path

import pynetbox
import pytest

pytestmark = pytest.mark.tracetwin(Path(__file__).with_name("netbox.har.gz"))


@pytest.fixture
def api(twin_url):
    return pynetbox.api(twin_url, token="any")


def test_a_list_is_paged_through(api, twin_episode):
    names = [tenant.name for tenant in api.tenancy.tenants.all(limit=1)]
    assert len(twin_episode.log) == len(names) == 5
    assert names == [tenant.name for tenant in api.tenancy.tenants.all()]


def test_a_tenant_is_created_updated_and_deleted(api):
    tenants, tag = api.tenancy.tenants, list(api.extras.tags.all())[-1]
    tenant = tenants.create(name="Dunlin Docks", slug="dunlin", description="New here", tags=[tag.id])
    assert [each.name for each in tenants.get(tenant.id).tags] == [tag.name]
    assert [each.name for each in tenants.all(limit=4)][:2] == ["Birch Clinic", "Dunlin Docks"]

    tenant.description = "Settled in"
    assert tenant.save()
    assert tenants.get(tenant.id).description == "Settled in"

    assert tenant.delete()
    assert tenants.get(tenant.id) is None
    assert len(tenants.all()) == 5


def test_a_missing_tenant_is_the_sdks_own_error(api):
    tenant = api.tenancy.tenants.create(name="Brief Ltd", slug="brief", description="Soon gone", tags=[1])
    tenant.delete()
    assert api.tenancy.tenants.get(4040) is None
    with pytest.raises(pynetbox.RequestError) as raised:
        tenant.delete()
    assert raised.value.req.status_code == 404
    assert raised.value.req.json() == {"detail": "No Tenant matches the given query."}
