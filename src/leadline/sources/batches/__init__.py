"""Reads Avro, ORC and Parquet a batch at a time and within the limits, also in documents."""
