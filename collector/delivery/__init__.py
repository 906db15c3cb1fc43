"""Keeping a TSDB equal to the state. docs/tsdb.md explains the design.

destination.py     which store and host label the state writes to, and moving between them
reconcile.py       taking over what a store knows and the state does not
embedded.py        delivery to the embedded file, in the collector's own pass
sender.py          the rounds of delivery to a server
writer.py          which of a host's series on a server are this state's
moved_state.py     taking over the series that a state wrote in its former place
overlap.py         leaving out the calls that another machine has sent (claims.py, shares.py)
read_through.py    a report's view of a server

Locks are taken in this order, and never the other way:

1. `Sender._working`, held for a whole round of delivery;
2. the service's lock, held to touch the state (`Server.reading` and `Server.writing`);
3. `Collector.sending`, held for one write to the server.

Only `erase` waits on the network under the service's lock, so that nothing is counted meanwhile.
"""
