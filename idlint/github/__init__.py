"""The GitHub Action: its inputs, the event that started it, and the comment that it keeps."""
