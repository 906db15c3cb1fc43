"""Everything that sits in a runtime's path. It imports little and only appends to the spool."""
