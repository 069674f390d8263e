"""The families of link scores. A built-in method is one of these families with its weights filled in."""
