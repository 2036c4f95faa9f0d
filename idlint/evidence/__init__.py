"""What each key holds, and how large rows and tables are: from declarations, rows, source and DDL."""
