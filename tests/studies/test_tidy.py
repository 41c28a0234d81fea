import numpy as np
import pytest

from displacement.formats import estimate
from displacement.studies.tidy import percent


@pytest.mark.parametrize(("outcome", "text"), [(False, "0.0 ± 0.5"), (True, "100.0 ± 0.5")])
def test_a_share_that_never_varied_is_not_shown_as_exact(outcome, text):
    events = np.full(200, outcome)
    assert estimate(percent(events)).split() == text.split()
    assert percent(events).se == pytest.approx(percent(np.append(events[1:], not outcome)).se)
