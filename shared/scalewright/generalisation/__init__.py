"""The engine. `job` prepares the data and gathers the result; `unit` tells how a block is drawn."""
