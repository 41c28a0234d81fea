"""The displacement: what a regression's coefficients cost out of sample.

Use it as ``import displacement as dp``. The public names are listed in `__init__.pyi`, and each
loads on first use, so importing is free.
"""

import lazy_loader

__version__ = "0.2.2"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
