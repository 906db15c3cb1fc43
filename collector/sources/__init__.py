"""Finding logs, and reading what is new in them."""
