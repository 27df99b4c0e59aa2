"""The command line."""

import os

# Before numpy loads. Its products are small here, and a spinning BLAS thread would take the encoder's core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
