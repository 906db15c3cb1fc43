"""The hooks' entry point. Users' settings name this path, so it cannot move."""
