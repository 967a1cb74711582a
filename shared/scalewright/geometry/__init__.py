"""Plane geometry for Numba kernels, which cannot call GEOS. It knows nothing of maps.

A point or a vector is a complex number. An *outline* is an (n, 2) array of edges, tail and head,
ring after ring, with the inside on the left. One outline may hold several polygons.
"""
