"""The one way in.

file, DataFrame or Dask -> Batches of raw Columns -> ColumnSummary -> Variable -> Dataset
"""
