"""Users' table files, read into DataFrames."""
