"""The report to send: its sections as plain blocks, and those as HTML, Markdown or a message."""
