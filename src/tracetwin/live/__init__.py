"""Working with a running application: recording it, exploring it, and comparing a twin with it."""
