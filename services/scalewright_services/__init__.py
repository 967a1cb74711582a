"""The REST services."""

import os

# BentoML reports its use unless this is set, in this spelling, before it is imported.
os.environ["BENTOML_DO_NOT_TRACK"] = "True"
