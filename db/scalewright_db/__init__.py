"""What the platform stores: tables in PostGIS, the queries on them, and files."""
