import pytest

from painter_core import jobs
from painter_core.jobs import PART_SIZE, Job

JOB = Job(id="job", kind="attribute", subject="v1")


def recorder(events, failing=None):
    def begin(part):
        def finish():
            if part.number == failing:
                raise InterruptedError
            events.append(f"finish {part.number}")
            return len(part.items)

        events.append(f"begin {part.number}")
        return finish

    return begin


def test_each_part_is_done_once_and_begun_while_the_one_before_is_unfinished(workspace):
    jobs.plan(workspace, JOB, list(range(2 * PART_SIZE + 1)))
    events = []
    assert jobs.work(workspace, JOB, recorder(events), lead=True, ahead=1) == 2 * PART_SIZE + 1
    assert events == ["begin 0", "begin 1", "finish 0", "begin 2", "finish 1", "finish 2"]
    assert jobs.parts_left(workspace, JOB) == 0


def test_the_lead_does_what_a_dead_helper_had_begun(workspace):
    jobs.plan(workspace, JOB, list(range(4 * PART_SIZE)))
    with pytest.raises(InterruptedError):
        jobs.work(workspace, JOB, recorder([], failing=1), lead=False, ahead=1)
    events = []
    jobs.work(workspace, JOB, recorder(events), lead=True)
    assert [event for event in events if "finish" in event] == ["finish 3", "finish 1", "finish 2"]
