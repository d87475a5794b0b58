"""What a reader needs to run the book: notebooks, worksheets, the bundle, and links to them."""
