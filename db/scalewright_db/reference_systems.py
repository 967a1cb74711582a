"""Making a CRS known to PostGIS, so that it can transform a data set's geometry."""

import sqlalchemy as sa
from pyproj import CRS

from scalewright_db.connection import Lock, hold

_FIRST_OWN, _LAST_OWN = 910_000, 998_999

spatial_ref_sys = sa.table("spatial_ref_sys", sa.column("srid"), sa.column("srtext"))


def srid_of(connection: sa.Connection, crs: CRS) -> int | None:
    """None for a CRS that is not tied to the Earth, or that this role may not register."""
    if crs.geodetic_crs is None:
        return None
    crs, column = crs.to_2d(), spatial_ref_sys.c
    code = crs.to_epsg(min_confidence=90)
    if known := connection.scalar(sa.select(column.srid).where(column.srid == code)):
        return known
    hold(connection, Lock.NAMES)
    own = column.srid.between(_FIRST_OWN, _LAST_OWN)
    if known := connection.scalar(sa.select(column.srid).where(own, column.srtext == crs.to_wkt())):
        return known
    srid = (connection.scalar(sa.select(sa.func.max(column.srid)).where(own)) or _FIRST_OWN) + 1
    try:
        with connection.begin_nested():
            connection.execute(spatial_ref_sys.insert().values(srid=srid, srtext=crs.to_wkt()))
    except sa.exc.ProgrammingError, sa.exc.DataError, sa.exc.IntegrityError:
        return None
    return srid
