"""The dashboard's routes and static files."""
