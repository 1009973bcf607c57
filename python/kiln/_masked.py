"""NumPy's masked arrays, whose buffers show the elements that they hide."""

import sys


def refuse_masked(obj: object) -> None:
    """Raise if the object has masked elements. There can be none unless `numpy.ma` has been imported."""
    ma = sys.modules.get("numpy.ma")
    if ma is not None and isinstance(obj, getattr(ma, "MaskedArray", ())) and ma.is_masked(obj):
        raise TypeError("Kiln has no masked arrays; pass x.filled(value), or x.data to ignore the mask")
