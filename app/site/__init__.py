"""The whole product as static files, with the lessons' Python running in the browser."""
