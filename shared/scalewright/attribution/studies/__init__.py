"""The study of Fu, Zhou, Xin and Weibel, on any model and maps. Begin with `studying.py`."""
