"""SQL in an application's strings.

`literals` reads the strings, `purpose` says what the code around each uses it for, and `ddl` cuts them into
statements. `databases` sorts those by database, and `assembly` makes each one's scripts.
"""
