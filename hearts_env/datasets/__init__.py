"""Decisions as Parquet and Minari datasets: making them, and reading them."""
