"""What surrounds the data in a text file or a sheet: titles, the header, units and totals."""
