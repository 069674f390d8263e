"""fastgraph: link prediction and node classification on sparse graphs.

The public names are listed in `__init__.pyi`, and load at first use: importing the package costs
nothing, and `--help` needs no Numba.
"""

import lazy_loader

__version__ = "0.3.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
