"""The reads: kami-lens's, which come in an envelope, and the harness's own."""

from kamigym.text.kami_harness.declaration import Function

READS: list[Function] = []
UNLISTED: list[Function] = []
"""kami-agent asks a socket for `lens_roster`, and fails if a server lists it."""
