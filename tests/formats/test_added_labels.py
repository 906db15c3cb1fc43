"""A label can be added to a measurement without a migration."""

from contextlib import closing

from agentteam.core.clock import BUCKET, END_OF_TIME
from agentteam.tsdb.embedded import Embedded
from agentteam.tsdb.port import Point, Selection
from agentteam.tsdb.schema import GAPS

WIDER = GAPS._replace(labels=(*GAPS.labels, "added"))
OLD = ("host", "app", "claude", "broken_line")


def test_points_from_before_a_label_are_read_filtered_and_revised_as_if_it_were_empty(tmp_path):
    with closing(Embedded(str(tmp_path))) as tsdb:
        tsdb.write([Point(GAPS, OLD, (0, 1, 5)), Point(GAPS, OLD, (BUCKET, 1, 6))])
    with closing(Embedded(str(tmp_path))) as tsdb:
        tsdb.write([Point(WIDER, (*OLD, ""), (0, 2, 7)), Point(WIDER, (*OLD, "new"), (0, 1, 8))])
    with closing(Embedded(str(tmp_path))) as tsdb:
        tsdb.write([Point(WIDER, OLD, (BUCKET, 2, 9))])  # from a caller that omits the label
        found = tsdb.read(Selection(WIDER, 0, END_OF_TIME, {"added": ""}, 10)).series
        assert found == {(*OLD, ""): [(0, 2, 7), (BUCKET, 2, 9)]}
        assert len(tsdb.read(Selection(WIDER, 0, END_OF_TIME, {}, 10)).series) == 2
