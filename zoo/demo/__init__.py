"""The web demo: a page on LiteRT.js that the cards alone drive, and its server."""
