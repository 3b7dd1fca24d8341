"""One world's tables, in one block of memory."""
