"""An application's source files, as syntax trees that look alike in every language. Nothing is run.

`files.Sources` lists and reads them, `tree` gives their nodes, `strings` their string literals,
`definitions` their functions and classes, and `imports` what their imported names stand for.
"""
