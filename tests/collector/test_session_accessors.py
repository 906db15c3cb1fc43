"""What the state can say about a session without reading its logs."""

from support import logs
from support.logs import answer, claude_path, ms


def test_a_sessions_span_calls_logs_descendants_and_stamp(machine):
    paths = [
        machine.write(claude_path(), [answer("a", 1), answer("b", 50)]),
        machine.write(claude_path("s1/subagents/agent-x"), [answer("c", 9)]),
    ]
    for thread, parent in (("t2", "t1"), ("t3", "t2")):
        machine.write(logs.codex_path(thread), logs.codex_start(thread, forked_from_id=parent))
    machine.totals()
    collector = machine.service.use(lambda collector: collector)
    name, store = collector.decode_context().session, collector.state.observations
    session = name("claude", "s1")
    assert store.session_spans(ms(40), ms(60)) == {session: (ms(1), ms(50))}
    assert store.session_spans(ms(51), ms(60)) == {}
    assert [call.at for call in store.between(ms(2), ms(50))] == [ms(9)]
    assert len(collector.observations_of(session)) == 3
    assert collector.logs_of(session) == [("claude", str(path)) for path in paths]
    descendants = collector.state.lineages.descendants_of(name("codex", "t1"))
    assert descendants == [name("codex", "t2"), name("codex", "t3")]
    stamp = collector.session_stamp(session)
    for changed, is_same in (("s2", True), ("s1", False)):
        machine.write(claude_path(changed), [answer(changed, 60, session=changed)], append=True)
        machine.totals()
        assert (collector.session_stamp(session) == stamp) == is_same
