"""Whether an amino-acid change in a human protein is harmful, and why.

`predict` explains one variant, `predict_many` scores many and `scan` a whole protein.
"""

import lazy_loader

__version__ = "0.2.0"

# The public names are listed in __init__.pyi.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
