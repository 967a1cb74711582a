"""The default model. It describes each block once, and predicts all its buildings in one pass.

Stored models depend on the exact meaning of every input, so these use plain geometry and fixed
sizes, and nothing of the engine or the specification. A change to them needs a new format version.
"""
