"""The saved refset: what it holds, its history and its file formats."""
