"""The work that the two recordings show. To record one again, against a disposable application:

    tracetwin record http://localhost:8001 -o netbox.har
    SDK_CREDENTIAL=TOKEN python work.py netbox http://127.0.0.1:18766

For kinto, the credential is USER:PASSWORD, and the URL ends in /v1. NetBox must hold a few tenants and tags,
and Kinto the collection garden/plants with a few records.
"""

import os
import sys
from contextlib import suppress

import kinto_http
import pynetbox


def netbox(url, credential):
    api = pynetbox.api(url, token=credential)
    tenants = api.tenancy.tenants
    tags = list(api.extras.tags.all())
    api.extras.tags.get(tags[0].id)
    for tenant in list(tenants.all()):
        tenants.get(tenant.id)
    for size in (2, 3):
        list(tenants.all(limit=size))
    stories = (
        ("Cormorant Cables", "cables", "Lays the lines", "Has moved inland", "Shag Wire"),
        ("Wherry & Sons", "wherry", "Carries grain", "Two boats left", "Ketch Freight"),
    )
    made = []
    for (name, slug, description, later_description, later_name), tag in zip(stories, tags, strict=False):
        made.append(tenant := tenants.create(name=name, slug=slug, description=description, tags=[tag.id]))
        tenants.get(tenant.id)
        list(tenants.all())
        for change in ({"description": later_description}, {"name": later_name}):
            tenant.update(change)
            tenants.get(tenant.id)
            list(tenants.all())
    for tenant in made:
        tenant.delete()
        tenants.get(tenant.id)
        list(tenants.all())
        with suppress(pynetbox.RequestError):
            tenant.delete()


def kinto(url, credential):
    client = kinto_http.Client(
        server_url=url, auth=tuple(credential.split(":", 1)), bucket="garden", collection="plants"
    )
    for record in client.get_records():
        client.get_record(id=record["id"])
    for size in (2, 3):
        client.get_records(_limit=size, pages=float("inf"))
    made = []
    for name, bed, perennial in (("Sorrel", 2, True), ("Runner Bean", 6, False)):
        id = client.create_record(data={"name": name, "bed": bed, "perennial": perennial})["data"]["id"]
        made.append(id)
        client.get_record(id=id)
        client.get_records()
    for id, change in zip(
        made * 2, ({"bed": 7}, {"name": "Pea"}, {"perennial": False}, {"bed": 1}), strict=True
    ):
        client.patch_record(id=id, data=change)
        client.get_record(id=id)
        client.get_records()
    for id in made:
        client.delete_record(id=id)
        with suppress(kinto_http.KintoException):
            client.get_record(id=id)
        client.get_records()


if __name__ == "__main__":
    {"netbox": netbox, "kinto": kinto}[sys.argv[1]](sys.argv[2], os.environ["SDK_CREDENTIAL"])
