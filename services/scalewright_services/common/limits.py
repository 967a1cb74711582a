"""What one request may ask for. docs/rest.md lists these for users."""

JSON_BYTES = 32_000_000
SILENT_SECONDS = 60  # in the middle of a body

# More than this is not answered at once.
IMMEDIATE_BUILDINGS = 2_000
IMMEDIATE_VERTICES = 50_000
IMMEDIATE_CROSSINGS = 20_000
IMMEDIATE_SHAPES = 200  # houses for the slim ResU-Net, or as much work
VILLAGE_SIDE = 1_667  # in a network's pixels, which is 500 m for the shipped one
IMAGE_PIXELS = 100_000_000  # in the request, before they are resampled to those
PICTURE_SIDE = 2_048

MODEL_BYTES = 500_000_000  # the widest ResU-Net has about half as many

BARRIERS = 20
LABEL_SETS = 100  # for one training
PAGE_FEATURES = 10_000
PAGE_ENTRIES = 1_000
TILE_FEATURES = 10_000

QUERY_SECONDS = WORK_SECONDS = 30
SYNCHRONOUS_SECONDS = 8  # OWSLib gives up after ten
WAIT_SECONDS = 240  # for a download, or with Prefer: wait
