"""Files as raw batches: cells as written, with titles, totals and notes left out."""
