"""What a sheet says through its looks and calamine does not tell, in each format of workbook."""
