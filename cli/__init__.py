"""The command line. `main` is the entry point, and `commands` lists what it can run."""
