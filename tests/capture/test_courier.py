from capture.courier import Courier
from core.wire.messages import Receipt
from tests.support.messages import end, shot


def test_shots_are_kept_until_the_final_receipt_and_resent_when_the_matcher_lacks_them():
    courier, first, second, last = Courier(60), shot(number=0), shot(number=1), end(shots=[0, 1])
    for report in (first, second, last):
        courier.keep(report, now=0)
    assert courier.overdue(1) == []
    courier.take(Receipt("p", held=(0,)))
    assert courier.overdue(3) == [second, last]
    courier.take(Receipt("p", held=()))  # the matcher restarted
    assert courier.overdue(6) == [first, second, last]
    courier.take(Receipt("p", final=True))
    assert (courier.overdue(9), len(courier)) == ([], 0)


def test_passages_older_than_the_buffer_are_shed_and_counted():
    courier = Courier(60)
    courier.keep(shot("in view"), now=0)
    courier.keep(end("old"), now=0)
    courier.keep(end("new"), now=50)
    assert courier.shed(now=70) == 1
    assert [report.passage for report in courier.overdue(70)] == ["in view", "new"]
