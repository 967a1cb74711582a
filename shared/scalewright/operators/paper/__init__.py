"""The paper's models, which judge one building at a time: AlexNet, an HGNN, and their fusion."""

import warnings

# PyTorch Geometric scripts a few classes when it is imported. None of those is used here.
warnings.filterwarnings("ignore", "`torch.jit.script` is not supported", FutureWarning)
