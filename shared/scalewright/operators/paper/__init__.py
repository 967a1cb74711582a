"""The paper's models, which judge one building at a time: AlexNet, an HGNN, and their fusion."""
