"""Input files for the tests, as other programs write them."""

import json
from importlib.resources import files

import pyarrow as pa
import pyarrow.parquet as pq
import shapely

SAMPLE = files("scalewright_cli") / "sample" / "kotka.osm.pbf"
SUFFIXES = [".gpkg", ".shp", ".geojson", ".fgb", ".parquet", ".gdb"]


def save(features, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        features.to_parquet(path)
    else:
        gdb = {"driver": "OpenFileGDB", "TARGET_ARCGIS_VERSION": "ARCGIS_PRO_3_2_OR_LATER"}
        features.to_file(path, **(gdb if path.suffix == ".gdb" else {}))
    return path


def save_geojson(rows, path, **members):
    square = shapely.box(0, 0, 9, 9).__geo_interface__
    features = [{"type": "Feature", "properties": row, "geometry": square} for row in rows]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features} | members))
    return path


def save_parquet(columns, path, crs=None, **options):
    described = {"geometry": {"encoding": "WKB", "crs": crs}}
    geo = {"version": "1.0.0", "primary_column": "geometry", "columns": described}
    table = pa.table(columns)
    with pq.ParquetWriter(path, table.schema, **options) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({"geo": json.dumps(geo)})
    return path
