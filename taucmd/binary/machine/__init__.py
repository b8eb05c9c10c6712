"""Machine code: its instructions, its loops, and how those step through memory."""
