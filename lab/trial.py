"""Capture, worker and matcher in one process, on recordings. The logic is the stages' own; nothing is stored."""

from collections.abc import Iterable, Iterator

from capture.frames import Frame
from capture.passages import Passage
from capture.watcher import Report, Watcher
from core.faces.methods import Method
from core.faces.picture import Picture
from core.faces.shots import find_faces, is_face
from core.wire.messages import End
from matcher.judge import Case, Judge
from worker.describe import describe

CAMERA = "trial"


def try_video(frames: Iterable[Frame], method: Method, judge: Judge) -> Iterator[Case]:
    """Each passage, as it ends."""
    watcher = Watcher(CAMERA, method)
    for frame in frames:
        for report in watcher.look(frame):
            case = _submit(report, method, judge)
            watcher.take(case.receipt())
            if case.complete:
                yield case
    for end in watcher.finish():
        yield _submit(end, method, judge)


def try_still(still: Picture, method: Method, judge: Judge) -> Iterator[Case]:
    """Each face is a passage of one look."""
    for face in find_faces(still, method):
        passage = Passage(CAMERA, method)
        if shot := passage.consider(still, face, at=0):
            _submit(shot, method, judge)
        if shot or is_face(still, face, method):
            yield _submit(passage.end(0, 0), method, judge)


def _submit(report: Report, method: Method, judge: Judge) -> Case:
    case = judge.case(report)
    if isinstance(report, End):
        case.end = report
        del judge.cases[case.passage]
    else:
        judge.weigh(report, describe(report, method).vector)
    return case
