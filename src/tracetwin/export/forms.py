"""A form body in OpenAPI. Without an `encoding`, a client would send its objects as JSON text."""

from tracetwin.values.data import JsonObject

_FILE_MEMBERS = {"filename", "content_type"}


def form_content(schema: JsonObject, *, is_multipart: bool) -> JsonObject:
    """A media type object. It changes the schema, in which a twin holds an uploaded file as an object."""
    encoding: JsonObject = {}
    for variant in schema.get("anyOf", [schema]):
        for name, member in variant.get("properties", {}).items():
            if is_multipart and _is_file(upload := member.get("items", member)):
                upload.clear()
                upload |= {"type": "string", "format": "binary"}
                encoding[name] = {"contentType": "*/*"}
            elif style := _style_of(member):
                encoding[name] = {"style": style, "explode": True}
    return {"schema": schema} | ({"encoding": encoding} if encoding else {})


def _is_file(schema: JsonObject) -> bool:
    return _FILE_MEMBERS.issubset(schema.get("properties", ()))


def _style_of(schema: JsonObject) -> str | None:
    """`user[name]=c` and `rows[0][name]=c` are deep objects, and `tags=a&tags=b` is the style `form`."""
    styles = set()
    for variant in schema.get("anyOf", [schema]):
        types = variant.get("type", ())
        if "object" in types or ("array" in types and _style_of(variant.get("items", {}))):
            styles.add("deepObject")
        elif "array" in types:
            styles.add("form")
    return min(styles, default=None)
