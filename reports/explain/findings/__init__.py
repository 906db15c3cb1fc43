"""Finds what to change, and what the change is worth (E7).

Each kind of finding is a module with two pure functions. `measure` turns one priced conversation
into tallies, which are small enough to keep for every session. `propose` turns the summed tallies
of a range into findings. `kinds.py` lists the modules, and `ranking.py` runs `propose`.
"""
