"""Whether a peer computed what Kinglet did."""

import numpy as np

from process import Failure

OF_LARGEST_VALUE = 1e-4
OF_FIRST_LOSS = 1e-5
# Rounding can flip a Relu, and Adam makes a whole step of the least gradient. So updates are held
# to a share of their effect.
OF_CHANGE_IN_LOSS = 1e-3


def allowed_differences(contest, ours):
    if contest.task != "step":
        return OF_LARGEST_VALUE * np.abs(ours).max()
    change = np.cumsum(np.abs(np.diff(ours, prepend=ours[0])))
    if not change[-1] > 100 * OF_FIRST_LOSS * ours[0]:
        raise Failure(f"{contest.key}: the losses {ours} move too little to show a wrong update")
    return OF_FIRST_LOSS * ours[0] + OF_CHANGE_IN_LOSS * change


def checked_difference(contest, peer, ours, theirs):
    """Returns the largest difference over the largest value. Anything not finite fails."""
    if (
        theirs.shape != ours.shape
        or not np.isfinite(ours).all()
        or not (np.abs(theirs - ours) < allowed_differences(contest, ours)).all()
    ):
        raise Failure(
            f"{contest.key}: {peer.worker} ({peer.variant}) differs from Kinglet"
            f"\n  Kinglet: {ours}\n  {peer.column}: {theirs}"
        )
    return float(np.abs(theirs - ours).max() / np.abs(ours).max())
